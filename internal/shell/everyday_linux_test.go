package shell

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/testing/testenv"
)

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil && os.Getenv(reexecuted) != "" {
		t.Skipf("%s is out of this user's reach", name)
	}
	testenv.Program(t, name)
}

func ask(t *testing.T, program string, args ...string) string {
	output, err := exec.Command(program, args...).Output()
	check(t, err)
	return strings.TrimSpace(string(output))
}

func (m *machine) prints(line, want string) {
	m.Helper()
	if got := m.works(line); !strings.Contains(got, want) {
		m.Errorf("%s: want %q in %s", line, want, got)
	}
}

func TestSandboxRunsGo(t *testing.T) {
	needProgram(t, "go")
	cache := ask(t, "go", "env", "GOCACHE") // A cold one would compile the standard library each time.
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("~/.config/go/env", "GOCACHE="+cache+"\n")
		m.policy.Env = append(m.policy.Env, "CGO_ENABLED="+os.Getenv("CGO_ENABLED"))
		m.write("go.mod", "module shop\n\ngo 1.22\n")
		m.write("main.go", "package main\n\nfunc main() {}\n")
		m.write("main_test.go", `package main
import ("os"; "testing")
func TestTemp(t *testing.T) { if err := os.WriteFile(t.TempDir()+"/x", nil, 0o600); err != nil { t.Fatal(err) } }`)
		m.write("listen/listen_test.go", `package listen
import ("net"; "testing")
func TestListen(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil { _, err = net.Dial("tcp", l.Addr().String()) }
	if err != nil { t.Fatal(err) }
}`)
		m.prints("go build && go test -vet=off .", "ok  \tshop")
		if m.full() && os.Getenv(reexecuted) == "" { // The other user's cache may be cold, and net is slow to compile.
			m.prints("go test -vet=off ./listen", "ok  \tshop/listen")
		}
	})
}

func TestSandboxRunsNpm(t *testing.T) {
	needProgram(t, "npm")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("package.json", `{"scripts": {"test": "node check.js"}}`)
		m.write("check.js", `if (!process.argv[2]) console.log("passed");
else { const net = require("net"), server = net.createServer(c => c.end("passed")).listen(0, "127.0.0.1", () =>
  net.connect(server.address().port, "127.0.0.1").on("data", d => { console.log(String(d)); server.close() })) }`)
		if m.full() {
			m.prints("npm test -- listen", "passed")
		} else {
			m.prints("npm test", "passed")
			m.fails("node check.js listen", "network: true")
		}
	})
}

func TestSandboxInstallsDependenciesWithTheNetwork(t *testing.T) {
	needProgram(t, "npm")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("~/package/package.json", `{"name": "dep", "version": "1.0.0"}`)
		m.write("package.json", "{}")
		m.outside("cd ~ && tar czf dep.tgz package")
		registry := httptest.NewServer(http.FileServer(http.Dir(m.home)))
		defer registry.Close()
		line := "npm install --no-audit --registry " + registry.URL + " " + registry.URL + "/dep.tgz"
		network, unsandboxed := cmdline.Needs(line)
		result := m.run(Command{Line: line, Network: network, Unsandboxed: unsandboxed})
		if !result.Sandboxed || !exists(m.path("node_modules/dep/package.json")) || !exists(m.path("~/.npm/_cacache")) {
			m.Errorf("got %+v", result)
		}
	})
}

func TestSandboxKeepsPnpmsStore(t *testing.T) {
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("~/.local/share/pnpm/store/v11/x", "")
		m.works(`touch "$pnpm_config_store_dir/v11/y"`)
		m.wantFile("~/.local/share/pnpm/store/v11/y", "")
		m.write("pnpm-workspace.yaml", "storeDir: .store\n")
		m.works(`test -z "$pnpm_config_store_dir"`)
	})
}

func TestSandboxRunsPytest(t *testing.T) {
	needProgram(t, "pytest")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.policy.Env = append(m.policy.Env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "PYTHONUSERBASE="+os.Getenv("HOME")+"/.local")
		m.write("test_shop.py", "import multiprocessing\ndef test_temp(tmp_path):\n    multiprocessing.Lock()\n    assert (tmp_path / 'x').write_text('x') == 1\n")
		m.prints("pytest -q", "1 passed")
	})
}

func TestSandboxRunsCargo(t *testing.T) {
	needProgram(t, "cargo")
	toolchain := ask(t, "rustc", "--print", "sysroot") // The test's home has no rustup settings.
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.policy.Env = append(m.policy.Env, "PATH="+toolchain+"/bin:"+os.Getenv("PATH"))
		m.write("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
		m.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n")
		m.prints("cargo test --lib", "1 passed")
	})
}

func TestSandboxRunsGit(t *testing.T) {
	needProgram(t, "git")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.outside("git init -q && git add . && git commit -qm first && echo more >> main.txt")
		if got := m.works("git status --short"); got != " M main.txt\n" {
			m.Errorf("got %q", got)
		}
		m.prints("git diff", "+more")
		if got := m.run(Command{Line: "git show HEAD:main.txt > main.txt; touch -d 2020-01-01 main.txt; git diff; echo more >> main.txt"}); got.Hint != "" {
			m.Errorf("git's attempt to refresh its index got a hint: %+v", got)
		}
		const commit = "git add -A && git commit -qm second"
		network, unsandboxed := cmdline.Needs(commit)
		m.succeeds(Command{Line: commit, Network: network, Unsandboxed: unsandboxed})
		m.prints("git log --format=%s", "second\nfirst")
	})
}

func TestSandboxServesJavaMavenAndGradle(t *testing.T) {
	needProgram(t, "java")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) {
		m.write("Temp.java", `class Temp { public static void main(String[] a) throws Exception { java.io.File.createTempFile("abc", null); } }`)
		m.write("~/.gradle/gradle.properties", "token=canary")
		m.works("java Temp.java && touch ~/.m2/repository/x ~/.gradle/caches/x ~/.gradle/wrapper/x")
		m.works("! touch ~/.m2/settings.xml && ! mkdir ~/.gradle/init.d && ! grep canary ~/.gradle/gradle.properties")
	})
}

func TestSandboxHasPseudoTerminals(t *testing.T) {
	needProgram(t, "script")
	inSandboxes(t, "bubblewrap landlock", func(m *machine) { m.prints("script -qec tty /dev/null", "/dev/pts/") })
}
