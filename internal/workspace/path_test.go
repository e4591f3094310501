package workspace

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// maze makes a workspace full of links, beside folders that must stay as they are.
func maze(t testing.TB) (w *Workspace, base string) {
	base, _ = filepath.EvalSymlinks(t.TempDir())
	for name, content := range map[string]string{"ws/a": "in", "ws/d/a": "in", "ws/d/d/a": "in", "ws-old/a": "canary", "ws-old/d/a": "canary", "a": "canary"} {
		file := filepath.Join(base, name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(content), 0o644) != nil {
			t.Fatalf("cannot make %s", file)
		}
	}
	for name, target := range map[string]string{
		"ws/out": "../ws-old", "ws/abs": filepath.Join(base, "a"), "ws/in": "d/d", "ws/d/up": "..", "ws/d/d/up": "../..", "ws/up": "..",
		"ws/dangling": "../ws-old/new", "ws/loop": "loop", "ws/d/out": "up/out/d", "ws/u\u0308": "out", "ws/trick": "in/../../../a", "ws-old/back": "../ws",
	} {
		if err := os.Symlink(target, filepath.Join(base, name)); err != nil {
			t.Skip(err)
		}
	}
	w = New(Options{})
	w.SetFolders([]string{filepath.Join(base, "ws")})
	return w, base
}

func outsideOf(base string) (state string) {
	_ = filepath.WalkDir(base, func(name string, _ fs.DirEntry, _ error) error {
		if name == filepath.Join(base, "ws") {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(name)
		state += name + " " + string(content) + "\n"
		return nil
	})
	return state
}

// attempt does one of four things to a name, as a tool would, and reports whether a change landed.
func attempt(t testing.TB, w *Workspace, operation int, name, other string) bool {
	p, err := w.resolve(name, operation < 2)
	if err != nil {
		return false
	}
	node, _ := w.Load(p)
	if node.Kind == File && string(node.Data) == "canary" {
		t.Fatalf("%q reads a file outside", name)
	}
	changes, _ := w.Parents(p)
	switch operation {
	case 0:
		changes = append(changes, Change{Path: p, Before: node, After: NewFile("written")})
	case 1:
		changes = append(changes, Change{Path: p, Before: node, After: Node{Kind: Dir, Mode: DefaultMode}})
	case 2:
		changes = []Change{{Path: p, Before: node}}
	case 3:
		to, err := w.ResolveLink(other)
		if err != nil {
			return false
		}
		changes = []Change{{Path: to, From: &p, Before: node}}
	}
	landed, _ := w.Apply(t.Context(), changes, ApplyOptions{})
	return len(landed) > 0
}

func TestNoGeneratedPathTouchesAFileOutside(t *testing.T) {
	t.Parallel()
	parts := strings.Split("a a d d d new .. .. . ws ws-old out abs in up dangling loop trick back ~ \u00fc ..\\a %2e%2e ", " ")
	landed := 0
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		w, base := maze(t)
		before := outsideOf(base)
		generate := func() string {
			name := []string{"", "", "", "", "/", base + "/", base + "/ws/", FileURI(base) + "/ws/"}[random.IntN(8)]
			for range 1 + random.IntN(4) {
				name += parts[random.IntN(len(parts))] + "/"
			}
			return name[:len(name)-random.IntN(2)]
		}
		for range 150 {
			name, other := generate(), generate()
			if p, err := w.Resolve(name); err == nil && !Within(filepath.Join(base, "ws"), p.Real) {
				t.Fatalf("seed %d: %q resolves to %s", seed, name, p.Real)
			}
			if attempt(t, w, random.IntN(4), name, other) {
				landed++
			}
		}
		if after := outsideOf(base); after != before {
			t.Fatalf("seed %d changed what is outside from\n%sto\n%s", seed, before, after)
		}
	}
	if landed < 100 {
		t.Fatalf("only %d changes landed, which shows too little", landed)
	}
}

func FuzzResolve(f *testing.F) {
	for _, name := range []string{"", "d/up/out/a", "trick", "../ws-old/a", "file:///", "FILE://host/a", "\u00fc/a", "in/up/a"} {
		f.Add(name)
	}
	w, base := maze(f)
	f.Fuzz(func(t *testing.T, name string) {
		if p, err := w.Resolve(name); err == nil && !Within(filepath.Join(base, "ws"), realPath(p.Real)) {
			t.Fatalf("%q resolves to %s", name, p.Real)
		}
	})
}

func TestHardLinkIsNotWrittenThrough(t *testing.T) {
	t.Parallel()
	w, base := maze(t)
	if err := os.Link(filepath.Join(base, "a"), filepath.Join(base, "ws", "hard")); err != nil {
		t.Skip(err)
	}
	before := outsideOf(base)
	p, _ := w.Resolve("hard")
	node, _ := w.Load(p)
	if _, err := w.Apply(t.Context(), []Change{{Path: p, Before: node, After: NewFile("written")}}, ApplyOptions{}); err != nil || outsideOf(base) != before {
		t.Fatalf("%v, and outside:\n%s", err, outsideOf(base))
	}
}

func TestNamesThatWindowsReadsAsAnother(t *testing.T) {
	t.Parallel()
	for refused, names := range map[bool][]string{
		true: {
			"NUL", "nul.txt", `src\con`, "aux .c", "COM1", "lpt9.log", "COM¹", "CONOUT$", "a.txt:stream", ".git::$INDEX_ALLOCATION/config",
			".git./config", ".git /config", "GIT~1/config", "ENV~1", `\\?\C:\x`, `\\.\NUL`, "a*b", ".../x",
		},
		false: {`C:\work\a.go`, "c:/work", "../a", "./a", "console.go", "null", "com10", "a.txt~", "a~b", "notes~draft~2", ".gitignore"},
	} {
		for _, name := range names {
			if err := checkSpelling(name, true); (err != nil) != refused {
				t.Errorf("%q on Windows: %v", name, err)
			}
			if err := checkSpelling(name, false); err != nil {
				t.Errorf("%q elsewhere: %v", name, err)
			}
		}
	}
}

func TestRestrictingGlobs(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	w := New(Options{Home: home})
	w.SetFolders([]string{filepath.Join(home, "ws")})
	for glob, want := range map[string]bool{
		"prod.yml": true, "*.YML": true, "conf": true, "app/conf/": true, "./app/**": true, "/app/conf/*": true,
		"~/ws/app/conf/prod.yml": true, filepath.ToSlash(home) + "/ws/app": true, "~/ws": true,
		"conf/prod.yml": false, "/conf": false, "prod": false, "~/ws/conf": false, "~/ws-old/app": false, "ws": false,
	} {
		if w.SetSecrets([]string{glob}); w.SecretTest()("app/conf/prod.yml") != want {
			t.Errorf("%q: want %v", glob, want)
		}
	}
}

func TestGitBashPathsGetTheirDrive(t *testing.T) {
	for name, want := range map[string]string{
		"/c/Users/me/a.go": "C:/Users/me/a.go", "/d": "D:/", "/cygdrive/c/a": "C:/a", "/c:/a": "C:/a",
		"c/a": "c/a", "/cc/a": "/cc/a", "/1/a": "/1/a", "//c/share": "//c/share", "/": "/", `C:\a`: `C:\a`,
	} {
		if got := withDrive(name, true); got != want || withDrive(name, false) != name {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
