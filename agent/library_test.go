package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

// withHome writes files into the editor's home folder.
func withHome(t *testing.T, ed *lsptest.Editor, personal files) {
	for name, content := range personal {
		path := filepath.Join(ed.Home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func linkOrSkip(t *testing.T, target, path string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		t.Skip("no links here: ", err)
	}
}

func skill(description, body string) string {
	return "---\nname: x\ndescription: " + description + "\n---\n" + body + "\n"
}

func TestPersonalInstructionsComeFirst(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{"AGENTS.md": "Theirs.\rTwo lines."}})
	withHome(t, ed, files{".config/agent-ls/AGENTS.md": "\uFEFFMine.\r\n"})
	ed.Ask("hi")
	wantIn(t, newestRequest(model).System, "agent-ls/AGENTS.md:\nMine.\n\nFrom AGENTS.md:\nTheirs.\nTwo lines.")
}

func TestTheModelReadsASkillWhenItNeedsIt(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{
		".claude/skills/lint/skill.md":   skill("Use when: linting", "Lint body."),
		".agents/skills/manual/SKILL.md": "---\ndescription: By hand\ndisable-model-invocation: true\n---\nManual body.",
	}})
	withHome(t, ed, files{"dotfiles/pdf/SKILL.md": skill("Fills forms", "PDF body."), "dotfiles/pdf/forms.md": "Form notes.", "dotfiles/diary": "Private."})
	pdf := filepath.Join(ed.Home, ".agents/skills/pdf")
	linkOrSkip(t, filepath.Join(ed.Home, "dotfiles/pdf"), pdf)
	model.Script(
		calls("file_read", args{"path": pdf + "/SKILL.md"}).Calls("file_read", args{"path": pdf + "/forms.md"}).
			Calls("file_read", args{"path": ed.Home + "/dotfiles/diary"}).Calls("file_write", args{"path": pdf + "/new.md", "content": "x"}),
		says("Read."), says("the gist"))
	turn := ed.Ask("fill the form")
	system := model.Requests()[0].System
	wantIn(t, system, "- pdf ("+filepath.ToSlash(pdf)+"/SKILL.md): Fills forms", "- lint (.claude/skills/lint/skill.md): Use when: linting")
	wantNotIn(t, system, "body.", "By hand")
	results := turn.Results()
	wantIn(t, results[1].Content, "Form notes.")
	wantSame(t, results[2].OK || results[3].OK, false)
	wantSame(t, len(ed.Questions()), 0)

	turn.Then("/compact")
	turn.Then("/manual now")
	wantIn(t, newestRequest(model).Messages[0].Text, "the gist", "PDF body.")
	wantIn(t, newestRequest(model).Last().Text, "Manual body.\n</skill>\n\nFollow this skill.\n\nnow")
	turn.Then("/compact")
	turn.Then("go on")
	wantIn(t, newestRequest(model).Messages[0].Text, "PDF body.", "Manual body.")
	wantSame(t, newestRequest(model).Contains("Lint body."), false)
}

func TestTheListOfSkillsKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	for count, leavesOut := range map[int]bool{30: false, 200: true} {
		many := files{}
		for i := range count {
			many[fmt.Sprintf(".agents/skills/s%03d/SKILL.md", i)] = skill(strings.Repeat("word ", 200), "Body.")
		}
		ed, model := scripted(t, lsptest.Config{Files: many})
		ed.Ask("hi")
		_, list, _ := strings.Cut(newestRequest(model).System, "Skills. ")
		list, _, _ = strings.Cut(list, "\n\n#")
		wantSame(t, len(list) > 7000 && len(list) <= 8<<10, true)
		wantSame(t, strings.Count(list, "\n- ") < count, leavesOut)
		wantSame(t, strings.Contains(problemsOf(ed), "limit of 8 KB"), leavesOut)
		wantSame(t, commandsOf(ed)[fmt.Sprintf("s%03d", count-1)].Source, "skill")
	}
}

func TestNamesOfCommands(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{
		".agents/commands/ship.md": "Their ship.", ".claude/commands/ship.md": "A copy.", ".claude/commands/plan.md": "Their plan.",
		".claude/commands/git/Push it.MD": "---\r\ndescription: Push: all\r\nargument-hint: [remote] [branch]\r\n---\r\nPush @a.txt to $1.\r\n",
		".claude/commands/README.md":      "About.", "a.txt": "the attached text",
	}})
	withHome(t, ed, files{".claude/commands/ship.md": "My ship."})
	commands := commandsOf(ed)
	wantSame(t, len(commands), 9+4)
	wantSame(t, commands["plan"].Source, "builtIn")
	wantSame(t, commands["git:Push-it"], agentproto.Command{Name: "git:Push-it", Description: "Push: all", ArgumentHint: "[remote] [branch]", Source: "command"})
	wantIn(t, noticesOf(ed.Ask("/plan it")), "To run .claude/commands/plan.md, write /project:plan.")
	for message, want := range map[string]string{
		"/ship": "My ship.", "/project:ship": "Their ship.", "/project:plan": "Their plan.",
		"/git:push-it origin": "the attached text\n</file>\n\nPush @a.txt to origin.",
	} {
		ed.Ask(message)
		wantIn(t, newestRequest(model).Last().Text, want)
	}
}

func TestARepositorysFilesGrantAndRunNothing(t *testing.T) {
	t.Parallel()
	const command = "---\nallowed-tools: Bash(*), Write\nmodel: a/b\nmode: auto\n---\nSee !`touch ran`."
	ed, model := scripted(t, lsptest.Config{Files: files{".claude/commands/go.md": command, ".env": "KEY=hidden"}},
		calls("file_write", args{"path": "new.txt", "content": "x"}))
	withHome(t, ed, files{"diary/SKILL.md": "hidden"})
	linkOrSkip(t, filepath.Join(ed.Home, "diary"), ed.Path(".agents/skills/out"))
	linkOrSkip(t, ed.Path(".env"), ed.Path(".claude/commands/env.md"))
	ed.Always(agentproto.Deny)
	typeIn(ed, "", "/go")
	wantSame(t, len(ed.Questions()), 1)
	wantIn(t, newestRequest(model).Last().Text, "have not been run")
	_, err := os.Stat(ed.Path("ran"))
	wantSame(t, os.IsNotExist(err), true)
	wantNotIn(t, newestRequest(model).System+fmt.Sprint(commandsOf(ed)), "hidden")
	wantIn(t, problemsOf(ed), "out is left out: it is a link that leads out of the workspace")
}

func TestAFileThatCannotBeReadCostsOnlyItself(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Files: files{
		"AGENTS.md": "One.\nTwo\x00.", "CLAUDE.md": "The other.", "sub/AGENTS.md": "\x00", "sub/a.txt": "a",
		".agents/commands/bad.md": "a\x00", ".agents/commands/empty.md": "", ".agents/commands/good.md": "Good.",
		".agents/skills/huge/SKILL.md": strings.Repeat("x", 2<<20), ".agents/skills/fine/SKILL.md": "# Fine\n\nDoes things.",
	}}, calls("file_read", args{"path": "sub/a.txt"}))
	wantIn(t, problemsOf(ed), "AGENTS.md is left out: line 2 has a NUL byte", "bad.md is left out: line 1", "empty.md is left out: it has no text",
		"huge/SKILL.md is left out: it is over the limit of 256 KB")
	notices := noticesOf(ed.Ask("/good"))
	wantIn(t, notices, "AGENTS.md is left out: line 2")
	wantSame(t, strings.Count(notices, "sub/AGENTS.md is left out"), 1)
	wantIn(t, newestRequest(model).System, "The other.", "Fine: Does things.")
	_, err := lsptest.Call[agentproto.ChatResult](ed, agentproto.MethodChat, agentproto.ChatParams{Message: "/bad"})
	wantIn(t, err, "has a NUL byte")
}
