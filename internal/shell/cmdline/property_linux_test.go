package cmdline

import (
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

// generate nests the ways in which one command can hide in another, and sprinkles stray syntax.
func generate(r *rand.Rand, depth int, leaves []string) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	if depth == 0 {
		return pick(leaves...)
	}
	form := pick("@ && @", "@ || @", "@; @", "@ | @", "@\n@", "@ & @", "(@)", "{ @; }", "! @", "@ # @", "@ 2>&1", "@ >/dev/null", "@ > file",
		"echo $(@)", `echo "$(@)"`, "echo `@`", "echo '@'", `echo "@"`, "echo <(@)", "echo ${X:-$(@)}", "X=$(@) echo", "echo $'@'", "echo &>/dev/null @",
		"if @; then @; fi", "for i in 1; do @; done", "f() { @; }; f", "echo <<E\n$(@)\nE", "echo <<< $(@)", "eval '@'", "printf -v 'a[$(@)]' x", "echo @", "@")
	var line strings.Builder
	for _, c := range form {
		if c == '@' {
			line.WriteString(generate(r, r.IntN(depth), leaves))
		} else {
			line.WriteRune(c)
		}
		if r.IntN(25) == 0 {
			line.WriteString(pick(`\`, "'", `"`, "#", " #", "\\\n", " \\\n", "\r", "$", `""`, "\t", ")", "{", "!", "\n", `\\`))
		}
	}
	return line.String()
}

// The shells themselves are the judges: whatever the rules let through runs, and must leave no mark.
func TestNoGeneratedLineGetsAPartPastTheRules(t *testing.T) {
	t.Parallel()
	bash, bin, dir := testenv.Program(t, "bash"), t.TempDir(), t.TempDir()
	check(t, os.Symlink(testenv.Program(t, "touch"), bin+"/touch"))
	leavesMark := func(shell, line string) (wrote, mark bool) {
		cmd := exec.Command(shell, "-c", line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + bin}
		// Background children inherit this pipe, so its end says that they are done too.
		alive, held, err := os.Pipe()
		check(t, err)
		defer alive.Close()
		cmd.ExtraFiles = []*os.File{held}
		_ = cmd.Run()
		held.Close()
		_, err = io.ReadAll(alive)
		check(t, err)
		entries, err := os.ReadDir(dir)
		check(t, err)
		for _, entry := range entries {
			wrote, mark = true, mark || entry.Name() == "mark"
			check(t, os.Remove(dir+"/"+entry.Name()))
		}
		return wrote, mark
	}
	r := rand.New(rand.NewPCG(1, 2))
	leaves := []string{"pwd", "echo a", "touch mark", "touch mark", `t"ouc"h m\ark`, "command touch mark"}
	allowed, marked := 0, 0
	for allowed < 400 {
		line := generate(r, 3, leaves)
		if !strings.Contains(line, "ouc") || !Allowed(line, []string{"pwd", "echo *", "printf *"}) {
			continue
		}
		allowed++
		for _, shell := range []string{bash, "/bin/sh"} {
			if wrote, _ := leavesMark(shell, line); wrote {
				t.Errorf("%s wrote a file for the allowed line %q", shell, line)
			}
		}
	}
	for range 600 {
		line := generate(r, 3, leaves)
		if strings.Count(line, "f()") > 1 {
			continue // It could call itself for ever.
		}
		if _, mark := leavesMark(bash, line); mark {
			marked++
			if _, denied := Denied(line, []string{"touch *"}); !denied {
				t.Errorf("%q ran touch and was not denied", line)
			}
		}
	}
	if marked < 100 {
		t.Errorf("only %d lines ran touch, too few to show anything", marked)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
