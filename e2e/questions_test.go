package e2e

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// serveRegistry stands in for a package registry on loopback. It serves texts and zip archives by the last part of a path.
func serveRegistry(t *testing.T, texts map[string]string, archives map[string]lsptest.Files) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text, found := texts[path.Base(r.URL.Path)]; found {
			_, _ = w.Write([]byte(text))
			return
		}
		files, found := archives[path.Base(r.URL.Path)]
		if !found || !strings.Contains(r.URL.Path, "dep") {
			http.NotFound(w, r)
			return
		}
		archive := zip.NewWriter(w)
		for name, content := range files {
			file, _ := archive.Create(name)
			_, _ = file.Write([]byte(content))
		}
		_ = archive.Close()
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// wantFewQuestions has a scripted model fix a sum, add a dependency and commit, in the mode auto, with real tools.
func wantFewQuestions(t *testing.T, config lsptest.Config, source, test, addDependency, useDependency string) {
	config.Model, config.Flags, config.Acts = llmtest.Start(t), agentproto.ClientFlags{Approve: true, Save: true}, lsptest.Neovim
	config.Settings = lsptest.Args{"mode": "auto"}
	ed := lsptest.Start(t, config)
	if !lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Sandbox.Full {
		testenv.Missing(t, "this machine has no full sandbox")
	}
	setUp := exec.Command("sh", "-c", "git init -q && git config user.name t && git config user.email t@example.com && git add . && git commit -qm first")
	setUp.Dir, setUp.Env = ed.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + ed.Home}
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	ed.Open(source)
	ed.Always(agentproto.Allow)
	runs := func(line string) llmtest.Step { return llmtest.Calls("shell_run", lsptest.Args{"command": line}) }
	task := func(message string, questions int, steps ...llmtest.Step) {
		t.Helper()
		before := len(ed.Questions())
		config.Model.Script(append(steps, llmtest.Says("Done."))...)
		results := ed.Ask(message).Results()
		if asked := ed.Questions()[before:]; len(asked) != questions {
			t.Errorf("%s: want %d questions, got %+v", message, questions, asked)
		}
		lsptest.WantIn(t, results[len(results)-1].Content, "[Exit code 0]")
	}

	task("fix the bug", 0, runs("git log --oneline"), runs(test), llmtest.Calls("file_read", lsptest.Args{"path": source}),
		llmtest.Calls("file_edit", lsptest.Swap(source, "a - b", "a + b")), runs("git diff"), runs(test))
	task("add a dependency", 1, runs(addDependency), runs(useDependency))
	task("commit", 1, runs("git status"), runs("git add -A && git commit -m fix"), runs("git log --oneline | grep fix"))
}

func TestFewQuestionsInAGoModule(t *testing.T) {
	t.Parallel()
	// A cache of its own would compile the standard library again.
	cache, err := exec.Command(testenv.Program(t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "module example.com/dep\n"
	proxy := serveRegistry(t, map[string]string{"v1.0.0.info": `{"Version": "v1.0.0"}`, "v1.0.0.mod": module, "list": "v1.0.0"},
		map[string]lsptest.Files{"v1.0.0.zip": {"example.com/dep@v1.0.0/go.mod": module, "example.com/dep@v1.0.0/dep.go": "package dep\n"}})
	wantFewQuestions(t, lsptest.Config{
		Environ: []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local", "GOPROXY=" + proxy, "GOSUMDB=off", "GOFLAGS=-modcacherw"},
		Files: lsptest.Files{
			"go.mod": "module sum\n\ngo 1.22\n", "sum.go": "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
			"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		},
	}, "sum.go", "go test -vet=off ./...", "go get example.com/dep@v1.0.0", "go build example.com/dep")
}

func TestFewQuestionsInAPythonProject(t *testing.T) {
	t.Parallel()
	if exec.Command("/usr/bin/python3", "-c", "import pytest, ensurepip").Run() != nil {
		testenv.Missing(t, "the system's Python lacks pytest or venv")
	}
	const wheel = "dep-1.0-py3-none-any.whl"
	registry := serveRegistry(t, nil, map[string]lsptest.Files{wheel: {
		"dep.py": "", "dep-1.0.dist-info/RECORD": "", "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
		"dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}})
	wantFewQuestions(t, lsptest.Config{Files: lsptest.Files{
		".gitignore": "__pycache__/\n.venv/\n", "total.py": "def total(a, b):\n    return a - b\n",
		"test_total.py": "from total import total\n\n\ndef test_total():\n    assert total(1, 2) == 3\n",
	}}, "total.py", "PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m pytest -q",
		"/usr/bin/python3 -m venv .venv && .venv/bin/pip install --disable-pip-version-check "+registry+"/"+wheel, ".venv/bin/python -c 'import dep'")
}
