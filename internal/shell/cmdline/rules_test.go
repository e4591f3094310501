package cmdline

import (
	"slices"
	"strings"
	"testing"
)

func TestAllowed(t *testing.T) {
	patterns := []string{"pwd", "go test *", "echo *", "cat src/*", "CI=1 npm test", "> out.txt", "printf *", "test *", "A=1 *", "'unclosed", ""}
	for _, line := range []string{
		"pwd", "  pwd # why", "go test", "go  test -run 'A|B' ./...", `"go" t\est ./*`, "go test ./... 2>&1", "pwd >/dev/null 2>/dev/null",
		"pwd &>/dev/null", "pwd && go test || (pwd; pwd) | echo", `echo "$(pwd)" $HOME ${X} <(pwd)`, "cat src/a.go", "CI=1 npm test",
		"pwd > out.txt", "go test \\\n  ./...", "echo 'a; touch mark'", "printf '%s' $X", "pwd </dev/null >&2",
	} {
		if !Allowed(line, patterns) {
			t.Errorf("%q is not allowed", line)
		}
	}
	for _, line := range []string{
		"", "# pwd", "pwd && touch mark", "pwd; touch mark", "pwd | touch mark", "pwd\ntouch mark", "pwd & touch mark", "pwd $(touch mark)",
		"pwd > mark", "pwd >> out.txt", "pwd >& mark", "pwd 2> mark", "pwd < mark", "pwd <> mark", "pwd > $X", "pwd > /dev/null/../../mark",
		"echo `touch mark`", `echo "$(touch mark)"`, "echo <(touch mark)", "echo ${X:-$(touch mark)}", "echo ${X@P}", "echo ${!X}", "echo $((X))",
		"pwd -P", "go testx", "go 'test x'", "go $X", "go {test,run}", "./go test", "PATH=. go test", "PATH=.; go test", "export PATH=.; pwd",
		"CI=2 npm test", "A=1 touch mark", "cat src/../../x", "cat src/a b", "cat src/*", "pwd() { touch mark; }; pwd", "for i in a; do pwd; done",
		"echo <<E\n$(touch mark)\nE", "pwd \r# ; touch mark", "pwd #\\\ntouch mark", "echo \"$\\\n(touch mark)\"", "echo &>/dev/null touch mark",
		"printf -v 'a[$(touch mark)]' x", "test -v 'a[$(touch mark)]'", "echo $'\\''; pwd", "echo 'unclosed", "echo \u202eok", "pwd {fd}>/dev/null",
	} {
		if Allowed(line, patterns) {
			t.Errorf("%q is allowed", line)
		}
		if !Allowed(line, []string{"*"}) {
			t.Errorf("* does not allow %q", line)
		}
	}
}

func TestUnderstood(t *testing.T) {
	for line, want := range map[string]bool{
		"cd app && CI=1 npm test 2>&1 | tail -5 > out.txt": true, "git diff HEAD~1 -- *.go": true, "[ -f x ] && ls": true,
		"$CC main.c": false, "if true; then ls; fi": false, "python <<E\nE": false, "ls '": false, "": false,
	} {
		if Understood(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestDenied(t *testing.T) {
	for pattern, lines := range map[string][2][]string{
		"git push *": {{
			"git push", "ls && git push -f", `"git" pu\sh`, "/usr/bin/git push", "GIT.exe push", "A=1 git push", "env -i A=1 git push", "sudo -u me git push",
			"git -C dir -c a=b --no-pager push", "git --git-dir x push", "bash -lc 'cd x; git push'", `sh -c "sh -c 'git push'"`, "eval git push",
			"echo $(git push)", "echo `git push`", "if true; then git push; fi", "echo git push | sh", "g=git; $g push", "git $X", "git pu{s,}h",
			"echo push | xargs git", "timeout 5 nohup git push &", "git -c alias.p=push p", "git push '", "cat <<E\n$(git push)\nE", "git-push",
			"env -S 'git push'", `python3 -c 'import os; os.system("git push")'`, "find . -exec git push ';'", "time git push", "git $'push'",
		}, {"git status", "git stash push", "git commit -m push", "echo git push", "git log $X", "$PYTHON -m pytest", "grep 'git push' README", "git pushy"}},
		"rm -rf *":         {{"rm -rf x", "rm -fr x", "rm x -r -f", "rm -vrf x", "rm $FLAGS x"}, {"rm x", "rm -r x", "rm *.o", "ls -rf"}},
		"git push --force": {{"git push origin --force", "git push $F"}, {"git push origin", "git add --force"}},
		"npm publish *":    {{"npm --tag x publish", "npx npm publish"}, {"npm test $X"}},
		"cat *.env":        {{"cat ./a.env", "cat x a.env"}, {"cat x"}},
		"curl * | sh":      {{"curl x | sh", "ls; curl x|sh"}, {"curl x"}},
		"> /etc/*":         {{"echo x >/etc/hosts"}, {"cat /etc/hosts"}},
		"*":                {{"ls", ""}, nil},
		"":                 {nil, {"ls", ""}},
	} {
		for _, line := range lines[0] {
			if got, denied := Denied(line, []string{"unrelated *", pattern}); !denied || got != pattern {
				t.Errorf("%q does not deny %q (got %q)", pattern, line, got)
			}
		}
		for _, line := range lines[1] {
			if _, denied := Denied(line, []string{pattern}); denied {
				t.Errorf("%q denies %q", pattern, line)
			}
		}
	}
}

func TestPrefixes(t *testing.T) {
	for line, want := range map[string][]string{
		"go test ./... 2>&1 | tail -5": {"go test *", "tail *"},
		"cd app && npm run build -- x": {"cd *", "npm run build *"},
		"CI='a b' pytest -q > 'o t'":   {"'CI=a b' pytest *", "> 'o t'"},
		"git status; git status -s":    {"git status *"},
		"git reset --hard":             {"git reset --hard"},
		"git -c a=b status":            {"git -c a=b status"},
		"go run ./x":                   {"go run ./x"},
		"go mod tidy":                  {"go mod tidy *"},
		"npm install left-pad":         {"npm install left-pad"},
		"python3.12 -c 'print(2 * 3)'": {"python3.12 -c 'print(2 * 3)'"},
		"/bin/rm -rf '*'":              {"/bin/rm -rf '*'"},
		"sudo ls":                      {"sudo ls"},
		"make":                         {"make"},
		"cd app && git add . && git commit -m x | tail -3; git status": {"cd app", "git add .", "git commit *", "tail -3", "git status"},
		"go test ./... && git commit -m x":                             nil,
		"pytest && git commit -m x":                                    nil,
		"rm *.o":                                                       nil,
		"cat x | sh -s a":                                              nil,
		"python < x.py":                                                nil,
		"while true; do ls; done":                                      nil,
	} {
		if got := Prefixes(line, false); !slices.Equal(got, want) || want != nil && !Allowed(line, got) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	for line, want := range map[string][]string{
		"make lint | head -3":      {"make lint *", "head -3"},
		"docker ps -a | rg web":    {"docker ps -a", "rg web"},
		"pytest -x; base64 report": {"pytest *", "base64 report"},
		"git diff":                 {"git diff"},
		"git commit -m x":          {"git commit *"},
	} {
		if got := Prefixes(line, true); !slices.Equal(got, want) {
			t.Errorf("%q unsandboxed: got %q, want %q", line, got, want)
		}
	}
}

func TestNeeds(t *testing.T) {
	for want, lines := range map[[2]bool][]string{
		{false, false}: {"go test ./...", "npm test", "git status", "git branch -a", "git stash list", "git config user.name", "echo npm install", "npm ci --offline", "git commit --help",
			"command -v gh", "find . -name yarn", "ls | xargs grep gh", "timeout 5 echo git push", "uv run pytest -k gh", "gh --version"},
		{true, false}: {"cd web && npm ci", "timeout 60 env CI=1 npm ci", "npm --prefix web install", "pnpm add x", "go mod tidy", "go get x", "cargo +nightly fetch", "uv sync",
			".venv/bin/pip install x", ". .venv/bin/activate && python3 -m pip install x"},
		{false, true}: {"git add . && git commit -m x", "git -C sub checkout -b x", "git branch new", "ls | xargs -I {} git add {}", "find . -exec git add {} +", "git stash push -m list",
			"git stash", "bash -c 'git add x'", "git commit -m \"$(cat <<E\nx\nE\n)\""},
		{true, true}: {"git push", "npm i -g x", "go install x@latest", "pip3 install x", "cargo install x --version 1", "yarn", "npm ci && git add ."},
	} {
		for _, line := range lines {
			if network, unsandboxed := Needs(line); want != [2]bool{network, unsandboxed} {
				t.Errorf("%q: got %v, %v", line, network, unsandboxed)
			}
		}
	}
}

func TestDeepNestingIsSurvived(t *testing.T) {
	for _, unit := range []string{"(", "$(", `"$(`, "{ ", "a|", "env "} {
		line := strings.Repeat(unit, MaxLineBytes/len(unit)-20) + "git push"
		if _, denied := Denied(line, []string{"git push *"}); !denied || Allowed(line, []string{"pwd"}) {
			t.Errorf("%q got past the rules", unit)
		}
	}
}

func FuzzRules(f *testing.F) {
	for _, line := range []string{"go test ./... 2>&1 | tail", "A='x y' rm \"a\"\\ b > o", "echo $(pwd) ${X} `a` <<E\nE", "sudo git -C x push # c"} {
		f.Add(line, "git push *")
	}
	f.Fuzz(func(t *testing.T, line, pattern string) {
		Needs(line)
		Denied(line, []string{pattern})
		if Allowed(line, nil) || Allowed(line, []string{pattern}) && strings.TrimSpace(pattern) != "*" && !Understood(line) {
			t.Errorf("%q is allowed", line)
		}
		prefixes := Prefixes(line, false)
		if prefixes != nil && (!Allowed(line, prefixes) || slices.Contains(prefixes, "*")) {
			t.Errorf("%q has the prefixes %q", line, prefixes)
		}
	})
}
