package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agent-ls/internal/shell/process"
)

// caches returns the build and package caches, but never the folders beside them that hold programs or settings. It
// creates the caches of installed tools, because a tool could not create its own from inside the sandbox.
func (p Policy) caches() []string {
	join := filepath.Join
	cache := cmp.Or(p.getenv("XDG_CACHE_HOME"), join(p.Home, ".cache"))
	systemCache := cache
	if runtime.GOOS == "darwin" {
		systemCache = join(p.Home, "Library", "Caches")
	}
	goPath, _, _ := strings.Cut(cmp.Or(p.goSetting("GOPATH"), join(p.Home, "go")), string(filepath.ListSeparator))

	var paths []string
	add := func(program string, dirs ...string) {
		installed := process.Find(program, p.getenv("PATH"), nil) != ""
		for _, dir := range dirs {
			if !filepath.IsAbs(dir) || within(resolve(p.Home), resolve(dir)) {
				continue
			}
			if installed {
				_ = os.MkdirAll(dir, 0o755) // The tool itself reports a cache that cannot be made.
			}
			paths = append(paths, filepath.Clean(dir))
		}
	}
	add("go", cmp.Or(p.goSetting("GOCACHE"), join(systemCache, "go-build")),
		cmp.Or(p.goSetting("GOMODCACHE"), join(goPath, "pkg", "mod")), join(goPath, "pkg", "sumdb"))
	add("cargo", join(p.cargoHome(), "registry"), join(p.cargoHome(), "git"), p.getenv("CARGO_TARGET_DIR"))
	add("npm", cmp.Or(p.getenv("npm_config_cache"), p.getenv("NPM_CONFIG_CACHE"), join(p.Home, ".npm")))
	add("pnpm", p.pnpmStore(), join(systemCache, "pnpm"))
	add("python3", cmp.Or(p.getenv("PIP_CACHE_DIR"), join(systemCache, "pip")))
	add("uv", cmp.Or(p.getenv("UV_CACHE_DIR"), join(cache, "uv")))
	add("java", join(p.Home, ".m2", "repository"), join(p.Home, ".m2", "wrapper"))
	for _, name := range []string{"caches", "wrapper", "daemon", "native", "workers", "notifications", "jdks", ".tmp"} {
		add("java", join(p.gradleHome(), name))
	}
	for _, lock := range []string{".package-cache", ".package-cache-mutate"} {
		paths = append(paths, join(p.cargoHome(), lock))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

func (p Policy) gradleHome() string {
	return cmp.Or(p.getenv("GRADLE_USER_HOME"), filepath.Join(p.Home, ".gradle"))
}

func (p Policy) cargoHome() string {
	return cmp.Or(p.getenv("CARGO_HOME"), filepath.Join(p.Home, ".cargo"))
}

// goSetting reads a variable as the go command does: from the environment, else from `go env -w`.
func (p Policy) goSetting(name string) string {
	settings := cmp.Or(p.getenv("XDG_CONFIG_HOME"), filepath.Join(p.Home, ".config"))
	if runtime.GOOS == "darwin" {
		settings = filepath.Join(p.Home, "Library", "Application Support")
	}
	saved := readSmall(cmp.Or(p.getenv("GOENV"), filepath.Join(settings, "go", "env")))
	return cmp.Or(p.getenv(name), process.Getenv(strings.Split(saved, "\n"), name))
}

func (p Policy) getenv(name string) string { return process.Getenv(p.Env, name) }
