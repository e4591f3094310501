package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// bench is one run. All that it writes is in dir.
type bench struct {
	options
	report
	ctx    context.Context
	dir    string
	source string
}

// size chooses between the real size of something and that of the quick mode.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

func (b *bench) prepare() (err error) {
	if b.dir, err = filepath.EvalSymlinks(b.dir); err != nil {
		return err
	}
	if b.binary == "" {
		b.binary, err = b.build("agent-ls/cmd/agent-ls")
	} else {
		b.binary, err = filepath.Abs(b.binary)
	}
	if err != nil {
		return err
	}
	return os.Mkdir(filepath.Join(b.dir, "home"), 0o700)
}

// build compiles a package as a release does.
func (b *bench) build(pkg string) (string, error) {
	path := filepath.Join(b.dir, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.CommandContext(b.ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

// command gives a program none of the user's settings, state or keys.
func (b *bench) command(dir, program string, args ...string) *exec.Cmd {
	home := filepath.Join(b.dir, "home")
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "GOPROXY=off", "GOTOOLCHAIN=local"}
	return cmd
}

// workspace makes a new folder with these files.
func (b *bench) workspace(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "workspace")
	for name, content := range files {
		if path := filepath.Join(dir, name); err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir, err
}

// plantedMatches give the quick mode's one package an answer to each search, as all of Go's src has.
const plantedMatches = "WithTimeout(ctx context\nAbcdefghijklmnopqrstu1\n"

// goSource returns a copy of Go's src, or in the quick mode of one of its packages.
func (b *bench) goSource() (string, error) {
	if b.source != "" {
		return b.source, nil
	}
	root, err := exec.CommandContext(b.ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOROOT: %w", err)
	}
	from, to := filepath.Join(strings.TrimSpace(string(root)), "src"), filepath.Join(b.dir, "src")
	if b.quick {
		from = filepath.Join(from, "net", "http")
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return "", err
	}
	if b.quick {
		if err := os.WriteFile(filepath.Join(to, "planted_windows_test.go"), []byte(plantedMatches), 0o644); err != nil {
			return "", err
		}
	}
	b.settle()
	b.source = to
	return to, nil
}

// settle keeps the writing of a copy from running beside a measurement.
func (b *bench) settle() {
	if !b.quick {
		flushDisks()
	}
}
