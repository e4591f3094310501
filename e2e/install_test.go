package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// builder has a clone of what is committed, and this machine's Go with its caches.
func newBuilder(t *testing.T) *desk {
	git := testenv.Program(t, "git")
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		testenv.Missing(t, "this is no git checkout")
	}
	d := &desk{T: t, project: t.TempDir(), env: append(os.Environ(), "CGO_ENABLED=0")}
	d.run(git, "clone", "--quiet", "file://"+filepath.ToSlash(testenv.Root()), ".")
	return d
}

func wantTheMainJob(t *testing.T, binary string) {
	d := newDesk(t, edit("-=", "+="), llmtest.Says("It adds now."))
	if answer := d.run(binary, "run", "--auto-edit", "fix the sum"); answer != "It adds now.\n" {
		t.Errorf("the answer is %q", answer)
	}
	d.awaitFile("sum.go", strings.Replace(sumGo, "-=", "+=", 1))
	d.run(binary, "undo")
	d.awaitFile("sum.go", sumGo)
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	d, bin := newBuilder(t), t.TempDir()
	if strings.Contains(d.read("go.mod"), "\nreplace") {
		t.Error("go.mod has a replace")
	}
	d.env = append(d.env, "GOBIN="+bin)
	d.run("go", "install", "-trimpath", "./cmd/agent-ls")
	d.must(os.RemoveAll(d.project))
	binary, err := exec.LookPath(filepath.Join(bin, "agent-ls"))
	d.must(err)
	wantTheMainJob(t, binary)
}

func TestTheReleaseArchive(t *testing.T) {
	t.Parallel()
	goreleaser, tar := testenv.Program(t, "goreleaser"), testenv.Program(t, "tar")
	d := newBuilder(t)
	// Only this machine's archive, and no extension, which has its own test.
	config := strings.NewReplacer("[linux, darwin, windows]", "["+runtime.GOOS+"]", "[amd64, arm64]", "["+runtime.GOARCH+"]").Replace(d.read(".goreleaser.yaml"))
	lines := slices.DeleteFunc(strings.Split(config, "\n"), func(line string) bool { return strings.Contains(line, "vsix") || strings.Contains(line, "npm") })
	d.write(".goreleaser.yaml", strings.Join(lines, "\n"))
	d.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--no-gpg-sign", "-am", "One target")
	d.run("git", "tag", "--no-sign", "v9.8.7")
	d.run(goreleaser, "release", "--clean")

	archive, unpacked := fmt.Sprintf("agent-ls_9.8.7_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH), t.TempDir()
	if want := fmt.Sprintf("%x  %s", sha256.Sum256([]byte(d.read("dist/"+archive))), archive); !strings.Contains(d.read("dist/checksums.txt"), want) {
		t.Errorf("checksums.txt lacks %s", want)
	}
	d.run(tar, "-xzf", "dist/"+archive, "-C", unpacked)
	for file, part := range map[string]string{"LICENSE": "MIT", "THIRD_PARTY_NOTICES.md": "go.lsp.dev/protocol", "completions/_agent-ls": "#compdef agent-ls"} {
		if !strings.Contains(d.read(filepath.Join(unpacked, file)), part) {
			t.Errorf("the archive has no %s with %q", file, part)
		}
	}
	binary := filepath.Join(unpacked, "agent-ls")
	if version := d.run(binary, "version"); !strings.Contains(version, "9.8.7") {
		t.Errorf("the version is %q", version)
	}
	d.must(os.RemoveAll(d.project))
	wantTheMainJob(t, binary)
}
