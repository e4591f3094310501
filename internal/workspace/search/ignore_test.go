package search

import (
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

func git(t *testing.T, dir, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "git"), args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.Output()
	if nothingIgnored := args[0] == "check-ignore" && cmd.ProcessState.ExitCode() == 1; err != nil && !nothingIgnored {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func randomRules(rng *rand.Rand) string {
	rules := pick(rng, "", "", "\uFEFF")
	for range rng.IntN(4) {
		rules += pick(rng, "", "", "", "!", "!", "/", "!/")
		for n := rng.IntN(5)/2 + 1; n > 0; n-- {
			rules += pick(rng, "a", "b", "B", "ab", "**", "**", "***", "*", "?", "??", "*.o", "*.O", "a*", "*b*", "**b", "a*.?", "é", "[ab]", "[!a]", "[^a-b]*",
				"[[:digit:]]*", "[[:upper:][:punct:]]*", "[[:no:]]", "[]a]", "[a-]", `[\a-c]`, "[a/]", "[a", "[[:a]", "{a,b}", "#x", `\#x`, `\!x`, `x\ y`, "x y", `x\ `, `a\`, "")
			if n > 1 {
				rules += "/"
			}
		}
		rules += pick(rng, "", "", "", "/", "  ", "/ ") + pick(rng, "\n", "\r\n")
	}
	return rules
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	contents := files{}
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "a/b/ab/", "b/", "b/a/", "é/"} {
		for _, name := range []string{"c", "D", "a.o", "1.o", "bb", "#x", "!x", "x y", "{a,b}", "]", "-"} {
			contents[folder+name] = ""
		}
	}
	tree := newTree(t, contents)
	home := isolate(t)
	git(t, tree.Dir, "", "init", "-q")
	rng := rand.New(rand.NewPCG(4, 4))
	for range 250 {
		rules := files{".git/info/exclude": randomRules(rng)}
		for _, folder := range []string{"", "a/", "a/b/"} {
			rules[folder+".gitignore"], contents[folder+".gitignore"] = randomRules(rng), ""
		}
		global := files{".config/git/ignore": randomRules(rng)}
		write(t, tree.Dir, rules)
		write(t, home, global)
		all := slices.SortedFunc(maps.Keys(contents), inWalkOrder)
		ignored := strings.Split(git(t, tree.Dir, "a\x00a/b\x00"+strings.Join(all, "\x00"), "check-ignore", "-z", "--stdin"), "\x00")
		kept := slices.DeleteFunc(all, func(path string) bool { return slices.Contains(ignored, path) })
		want(t, find(t, tree, ""), kept...)
		if !slices.Contains(ignored, "a/b") {
			kept = slices.DeleteFunc(kept, func(path string) bool { return !strings.HasPrefix(path, "a/b/") })
			want(t, find(t, startingAt(tree, "a/b"), ""), kept...)
			for i := range kept {
				kept[i] = kept[i][len("a/b/"):]
			}
			want(t, find(t, Tree{Dir: filepath.Join(tree.Dir, "a", "b"), Start: "."}, ""), kept...)
		}
		if t.Failed() {
			t.Fatalf("with %q and %q", rules, global)
		}
	}
}

func TestIgnoreFiles(t *testing.T) {
	for name, c := range map[string]struct {
		contents   files
		dir, start string
		found      []string
	}{
		"nested":              {contents: files{"pkg/.gitignore": "*.out", "pkg/a.out": "", "b.out": ""}, found: []string{"b.out"}},
		"UTF-16":              {contents: files{".gitignore": toUTF16("a.out\r\n", false), "a.out": "", "b.out": ""}, found: []string{"b.out"}},
		"UTF-16 appended":     {contents: files{".gitignore": "a.out\r\n" + toUTF16("x\r\n", false)[2:], "a.out": "", "b.out": ""}, found: []string{"b.out"}},
		"Latin-1 comment":     {contents: files{".gitignore": "# \xE9t\xE9\né.out", "é.out": "", "b.out": ""}, found: []string{"b.out"}},
		"a CR ends no rule":   {contents: files{".gitignore": "a.out\rx\n[\rb].out", "a.out": "", "b.out": ""}, found: []string{"a.out"}},
		"stronger kind":       {contents: files{".agentignore": "a.out", ".ignore": "!*.out", "d/.gitignore": "!a.out\nb.out", "d/a.out": "", "d/b.out": ""}, found: []string{"d/b.out"}},
		"inner repository":    {contents: files{".gitignore": "a.out", ".ignore": "b.out", "d/.git/": "", "d/a.out": "", "d/b.out": ""}, found: []string{"d/a.out"}},
		"named file":          {contents: files{".gitignore": "*.out", "a.out": ""}, start: "a.out", found: []string{"a.out"}},
		"named folder":        {contents: files{".gitignore": "d/**", ".agentignore": "b.out", "d/e/a.out": "", "d/e/b.out": ""}, start: "d/e", found: []string{"d/e/a.out"}},
		"ignored workspace":   {contents: files{".git/": "", ".gitignore": "*", "w/a.out": ""}, dir: "w", found: []string{"a.out"}},
		"above a plain tree":  {contents: files{".gitignore": "*.out", "w/a.out": ""}, dir: "w", found: []string{"a.out"}},
		"ignore case":         {contents: files{".git/config": "[core]\n\tignoreCase = true", ".gitignore": "A.OUT\n[B]*", "a.out": "", "B.out": "", "c.out": ""}, found: []string{"c.out"}},
		"one byte for each ?": {contents: files{".gitignore": "?.out\na??.out", "é.out": "", "aé.out": "", "b.out": ""}, found: []string{"é.out"}},
		"a set has no slash":  {contents: files{".gitignore": "/d[!x]a.out\n/d[+-9]b.out", "d/a.out": "", "d/b.out": ""}, found: []string{"d/a.out", "d/b.out"}},
		"folder as rules":     {contents: files{".gitignore/a.out": ""}, found: []string{".gitignore/a.out"}},
	} {
		t.Run(name, func(t *testing.T) {
			tree := newTree(t, c.contents)
			want(t, find(t, Tree{Dir: filepath.Join(tree.Dir, c.dir), Start: c.start}, "*.out"), c.found...)
		})
	}
}

func TestWorktreeAndGlobalExcludes(t *testing.T) {
	tree := newTree(t, files{"main/": ""})
	write(t, isolate(t), files{
		".gitconfig": "[user]\nname = T\nemail = t@example.com\n[include]\npath = more\n",
		"more":       "[Core] excludesFile = \"~/my #rules\" ; why\r\n",
		"my #rules":  "global",
	})
	main, linked := filepath.Join(tree.Dir, "main"), filepath.Join(tree.Dir, "linked")
	git(t, main, "", "init", "-q")
	git(t, main, "", "commit", "-q", "--allow-empty", "-m", "first")
	git(t, main, "", "worktree", "add", "-q", linked)
	write(t, tree.Dir, files{"main/.git/info/exclude": "/local", "linked/local": "", "linked/global": "", "linked/kept": "", "global": ""})
	want(t, strings.Fields(git(t, linked, "", "ls-files", "--others", "--exclude-standard")), "kept")
	want(t, find(t, Tree{Dir: linked, Start: "."}, ""), "kept")
	want(t, find(t, tree, ""), "linked/kept")
}

func FuzzIgnoreRule(f *testing.F) {
	f.Add("a/**/[[:digit:]]*\\ ", "a/b/1 ")
	f.Add("[!]-\\", "**/ ")
	f.Fuzz(func(t *testing.T, line, path string) {
		if !isWithin(path) || strings.ContainsAny(path, "\r\n") {
			return
		}
		var r rules
		r.add(gitIgnore, line, anchor{})
		r.ignores(path, true)
		var escaped strings.Builder
		for _, c := range []byte(path) {
			escaped.Write([]byte{'\\', c})
		}
		for prefix, ignored := range map[string]bool{"/": true, "!/": false, "**/": true} {
			r = rules{}
			r.add(gitIgnore, line+"\n"+prefix+escaped.String(), anchor{})
			if r.ignores(path, false) != ignored {
				t.Errorf("a last rule %q for the very path did not decide", prefix+escaped.String())
			}
		}
	})
}

func FuzzGitConfig(f *testing.F) {
	f.Add("[a \"b\"]\nc = \"\\", `C:\my "#;files"`)
	f.Fuzz(func(t *testing.T, before, value string) {
		if strings.Contains(value, "\n") {
			return
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
		var last []string
		parseGitConfig(before+"\n[Core]\nName = \""+quoted+"\" # note", func(key, value string) { last = []string{key, value} })
		want(t, last, "core.name", strings.TrimSpace(value))
	})
}
