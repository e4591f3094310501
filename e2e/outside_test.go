package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

func TestAProgramOutsideTheModuleBuildsAndRuns(t *testing.T) {
	t.Parallel()
	builder := &desk{T: t, project: t.TempDir(), env: append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")}
	builder.must(os.CopyFS(builder.project, os.DirFS(filepath.Join(testenv.Root(), "e2e/testdata/outside"))))
	builder.run("go", "mod", "init", "example.com/outside")
	builder.run("go", "work", "init", ".", testenv.Root())
	program := filepath.Join(builder.project, "outside.exe")
	builder.run("go", "build", "-trimpath", "-o", program, ".")

	lsptest.WantIn(t, newDesk(t).run(program),
		"file_read true false\nshell_run shell_network shell_unsandboxed\ntrue false\nfalse INVALID_ARGUMENTS false 0 0\nfalse true true",
		`"version":"outside"`, "served: <nil>")
}
