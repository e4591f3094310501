package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// bench is one run of the benchmark. It writes only inside dir.
type bench struct {
	options
	report
	ctx    context.Context
	dir    string
	source string // the copy of Go's src, once goSource has made it
}

// size chooses between the full size of an input and its size in quick mode.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

func (b *bench) prepare() {
	b.dir = must(filepath.EvalSymlinks(b.dir))
	if b.binary == "" {
		b.binary = b.build("agent-ls/cmd/agent-ls")
	}
	b.binary = must(filepath.Abs(b.binary))
	check(os.Mkdir(filepath.Join(b.dir, "home"), 0o700))
}

// build compiles a package as a release does.
func (b *bench) build(pkg string) string {
	path := filepath.Join(b.dir, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(b.ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	require(err == nil, "go build %s: %v\n%s", pkg, err, output)
	return path
}

// command prepares to run a program without the user's settings, state or keys.
func (b *bench) command(dir, program string, args ...string) *exec.Cmd {
	home := filepath.Join(b.dir, "home")
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home,
		"GOPROXY=off", "GOTOOLCHAIN=local", "AGENT_LS_LANGUAGE_SERVERS=off"}
	return cmd
}

// workspace makes a new folder with these files.
func (b *bench) workspace(files map[string]string) string {
	dir := must(os.MkdirTemp(b.dir, "workspace"))
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

// plantedMatches gives every search a match in quick mode, whose one package would otherwise have none for some.
const plantedMatches = "WithTimeout(ctx context\nAbcdefghijklmnopqrstu1\n"

// goSource returns a copy of Go's src or, in quick mode, of one of its packages.
func (b *bench) goSource() string {
	if b.source != "" {
		return b.source
	}
	root := must(exec.CommandContext(b.ctx, "go", "env", "GOROOT").Output())
	from, to := filepath.Join(strings.TrimSpace(string(root)), "src"), filepath.Join(b.dir, "src")
	if b.quick {
		from = filepath.Join(from, "net", "http")
	}
	check(os.CopyFS(to, os.DirFS(from)))
	if b.quick {
		check(os.WriteFile(filepath.Join(to, "planted_windows_test.go"), []byte(plantedMatches), 0o644))
	}
	b.finishWrites()
	b.source = to
	return to
}

// finishWrites waits until a copied tree is on disk, so that writing it does not slow a measurement.
func (b *bench) finishWrites() {
	if !b.quick {
		flushDisks()
	}
}
