// Package dependencies finds the folders in which toolchains keep the source of a project's dependencies, so that
// tools may read them. Start at Folders.
//
// It runs no program, since asking go, python or npm would obey the repository's settings and could run its code.
// It looks only at the user's environment and at the usual places. Nothing in the workspace can name a folder.
package dependencies

import (
	"cmp"
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/shell/process"
	"agent-ls/internal/workspace"
)

// Folders returns the dependency folders that exist outside the workspace.
func Folders(environ []string, home string, project []workspace.Folder) []string {
	f := finder{environ: environ, home: home, project: project}
	f.addGo()
	f.addRust()
	f.addPython()
	f.addNode()
	f.addMaven()
	return f.found
}

type finder struct {
	environ []string
	home    string
	project []workspace.Folder
	found   []string
}

func (f *finder) addGo() {
	// Debian's GOROOT has its src as a link to another place.
	root := cmp.Or(f.goSetting("GOROOT"), f.prefixOf("go"))
	if isDir(filepath.Join(root, "src", "runtime")) {
		f.add(root, ".", "src")
	}
	goPath := filepath.SplitList(cmp.Or(f.goSetting("GOPATH"), f.inHome("go")))
	if cache := f.goSetting("GOMODCACHE"); cache != "" {
		f.add(cache, ".")
	} else if len(goPath) > 0 {
		f.add(goPath[0], "pkg/mod")
	}
}

func (f *finder) addRust() {
	f.add(cmp.Or(f.getenv("CARGO_HOME"), f.inHome(".cargo")), "registry", "git")
	f.add(cmp.Or(f.getenv("RUSTUP_HOME"), f.inHome(".rustup")), "toolchains/*/lib/rustlib/src")
}

func (f *finder) addPython() {
	const library = "{lib,lib64,local/lib}/python[23]*"
	for _, base := range []string{f.getenv("VIRTUAL_ENV"), f.getenv("CONDA_PREFIX"), f.prefixAsOnPath("python3"), f.prefixOf("python3"), f.prefixOf("python")} {
		f.add(base, library)
		if runtime.GOOS == "windows" {
			f.add(base, "Lib")
		}
	}
	// A version manager's python is a script that picks a version, and Poetry activates nothing. So each of theirs counts.
	f.add(cmp.Or(f.getenv("PYENV_ROOT"), f.inHome(".pyenv")), "versions/*/"+library)
	for _, environments := range []string{
		".local", ".local/share/uv/python/*", ".local/share/virtualenvs/*", ".local/share/mise/installs/python/*",
		".asdf/installs/python/*", ".cache/pypoetry/virtualenvs/*", "Library/Caches/pypoetry/virtualenvs/*",
	} {
		f.add(f.home, environments+"/"+library)
	}
	f.addAboveProject(".venv")
}

func (f *finder) addNode() {
	for _, base := range []string{f.getenv("npm_config_prefix"), f.getenv("NPM_CONFIG_PREFIX"), f.prefixOf("node"), f.prefixAsOnPath("node")} {
		f.add(base, "lib/node_modules", "node_modules")
	}
	f.add(f.getenv("APPDATA"), "npm/node_modules")
	for _, dir := range filepath.SplitList(f.getenv("NODE_PATH")) {
		f.add(dir, ".")
	}
	f.addAboveProject("node_modules")
}

func (f *finder) addMaven() {
	var settings struct {
		LocalRepository string `xml:"localRepository"`
	}
	raw, _ := os.ReadFile(f.inHome(".m2/settings.xml"))
	_ = xml.Unmarshal(raw, &settings) // Without valid settings, the default holds.
	repository := strings.ReplaceAll(strings.TrimSpace(settings.LocalRepository), "${user.home}", f.home)
	f.add(cmp.Or(repository, f.inHome(".m2/repository")), ".")
}

// addAboveProject adds the folders of this name above the workspace, where a monorepo keeps its packages.
// Those can be part of the repository, so a link does not count.
func (f *finder) addAboveProject(name string) {
	for _, folder := range f.project {
		for _, dir := range ancestors(filepath.Dir(folder.Real)) {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.IsDir() {
				f.add(dir, name)
			}
		}
	}
}

// add takes the folders that match the globs below base. It leaves out one that is so wide as to hold the home folder.
func (f *finder) add(base string, globs ...string) {
	if !filepath.IsAbs(base) {
		return
	}
	for _, glob := range globs {
		matches, _ := doublestar.Glob(os.DirFS(base), glob)
		for _, match := range matches {
			dir := filepath.Join(base, match)
			if isDir(dir) && !f.leadsThroughProject(dir) && !workspace.Within(resolve(dir), resolve(f.home)) && !slices.Contains(f.found, dir) {
				f.found = append(f.found, dir)
			}
		}
	}
}

// leadsThroughProject reports whether the repository could choose where a path leads, with a link on its way.
func (f *finder) leadsThroughProject(path string) bool {
	return slices.ContainsFunc(ancestors(path), func(dir string) bool {
		dir = resolve(dir)
		return slices.ContainsFunc(f.project, func(folder workspace.Folder) bool { return workspace.Within(folder.Real, dir) })
	})
}

// program returns the first program of this name on the PATH that is not the repository's, or "".
func (f *finder) program(name string) string {
	return process.Find(name, f.getenv("PATH"), f.leadsThroughProject)
}

// prefixOf returns the folder in which a program is installed. It is not absolute where there is no such program.
func (f *finder) prefixOf(name string) string { return prefix(resolve(f.program(name))) }

// prefixAsOnPath follows no link. A Python virtual environment and Homebrew keep packages beside the link, not its target.
func (f *finder) prefixAsOnPath(name string) string { return prefix(f.program(name)) }

func prefix(program string) string {
	dir := filepath.Dir(program)
	if base := filepath.Base(dir); base == "bin" || base == "Scripts" {
		return filepath.Dir(dir)
	}
	return dir
}

// goSetting reads a variable as the go command does: from the environment, else from `go env -w`.
func (f *finder) goSetting(name string) string {
	settings := cmp.Or(f.getenv("XDG_CONFIG_HOME"), f.inHome(".config"))
	switch runtime.GOOS {
	case "darwin":
		settings = f.inHome("Library/Application Support")
	case "windows":
		settings = f.getenv("APPDATA")
	}
	var saved []byte
	if file := cmp.Or(f.getenv("GOENV"), filepath.Join(settings, "go", "env")); filepath.IsAbs(file) && !f.leadsThroughProject(file) {
		saved, _ = os.ReadFile(file)
	}
	return cmp.Or(f.getenv(name), process.Getenv(strings.Split(string(saved), "\n"), name))
}

func (f *finder) getenv(name string) string { return process.Getenv(f.environ, name) }

// inHome returns "" where there is no home folder, as a relative path would lie in the repository.
func (f *finder) inHome(name string) string {
	if f.home == "" {
		return ""
	}
	return filepath.Join(f.home, name)
}

// ancestors lists a path and every folder above it.
func ancestors(path string) []string {
	if parent := filepath.Dir(path); parent != path {
		return append(ancestors(parent), path)
	}
	return []string{path}
}

func resolve(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
