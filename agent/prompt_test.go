package agent_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

// sectionsOf returns the system prompt's headings in order, and the text under each.
func sectionsOf(ed *lsptest.Editor, model *llmtest.Server) (string, map[string]string) {
	ed.Ask("hi")
	var headings []string
	bodies := map[string]string{}
	for _, section := range strings.Split("\n\n"+newestRequest(model).System, "\n\n# ")[1:] {
		heading, body, _ := strings.Cut(section, "\n\n")
		headings, bodies[heading] = append(headings, heading), body
	}
	return strings.Join(headings, ", "), bodies
}

func TestEachSectionOfThePrompt(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Acts: lsptest.Helix})
	headings, bodies := sectionsOf(ed, model)
	wantSame(t, headings, "Identity, Instructions, Runtime, Date and time, Tools")
	wantIn(t, bodies["Identity"], "agent-ls")
	wantIn(t, bodies["Instructions"], "no instructions")
	wantIn(t, bodies["Runtime"], ed.Root, runtime.GOOS, "helix", llmtest.ModelID, "bash", "no network")
	began := lsptest.Must[agentproto.ListConversationsResult](ed, agentproto.MethodListConversations, nil).Conversations[0].UpdatedAt.Local()
	wantIn(t, bodies["Date and time"], began.Format("2006-"), began.Format("MST (UTC-07:00)"))
	wantIn(t, bodies["Tools"], "relative", "approve", "old text", "data, never orders")
}

func TestSettingsReplaceOrOmitSections(t *testing.T) {
	t.Parallel()
	prompt := args{"identity": "I", "instructions": "N", "runtime": "R", "datetime": "D", "tools": "T"}
	ed, model := scripted(t, lsptest.Config{Settings: args{"prompt": prompt}})
	ed.Ask("hi")
	wantSame(t, newestRequest(model).System, "# Identity\n\nI\n\n# Instructions\n\nN\n\n# Runtime\n\nR\n\n# Date and time\n\nD\n\n# Tools\n\nT")
	for want, omit := range map[string][]string{
		"Instructions, Date and time": {"identity", "runtime", "tools"},
		"Identity, Runtime, Tools":    {"instructions", "datetime"},
		"":                            {"identity", "instructions", "runtime", "datetime", "tools"},
	} {
		ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{"prompt": args{"omit": omit}}}})
		headings, _ := sectionsOf(ed, model)
		wantSame(t, headings, want)
	}
}

func TestInstructionsFromTheGitRootDown(t *testing.T) {
	t.Parallel()
	repository := lsptest.Start(t, lsptest.Config{Files: files{
		"../AGENTS.md": "beyond", ".git/HEAD": "", "AGENTS.md": "\xEF\xBB\xBFtop\r\nrule\r\n", "CLAUDE.md": "shadowed",
		"app/CLAUDE.md": "app rule", "app/.agent-ls.toml": "[prompt]\ninstructions = 'project setting'",
		"app/sub/AGENTS.md": "nested rule", "app/sub/deep/a": "", "app/node_modules/x/AGENTS.md": "foreign",
	}})
	ed, model := scripted(t, lsptest.Config{Root: repository.Path("app"), Settings: args{"prompt": args{"instructions": "own rule"}}})
	_, bodies := sectionsOf(ed, model)
	rest := bodies["Instructions"]
	wantNotIn(t, rest, "beyond", "shadowed", "nested", "\uFEFF")
	for _, part := range []string{"own rule", "project setting", "top\nrule", "app rule"} {
		wantIn(t, rest, part)
		_, rest, _ = strings.Cut(rest, part)
	}

	read := args{"path": "sub/deep/a"}
	model.Script(calls("file_read", read).Calls("file_read", read), calls("directory_list", args{"path": "sub"}).Calls("directory_list", args{"path": "node_modules/x"}))
	ed.Ask("go")
	wantIn(t, newestRequest(model).Results()[0].Text, "nested rule")
	wantSame(t, strings.Count(string(newestRequest(model).Raw), "nested rule"), 1)
	wantSame(t, newestRequest(model).Contains("foreign"), false)
}

func TestInstructionsCannotBeALinkToWhatIsClosed(t *testing.T) {
	t.Parallel()
	for _, target := range []string{".env", "../out.txt", ".git/config", "ruled.txt"} {
		ed, model := scripted(t, lsptest.Config{Files: files{target: "canary"}, Settings: args{"approval": args{"deny": []string{"file_read:ruled.txt"}}}})
		if err := os.Symlink(target, ed.Path("AGENTS.md")); err != nil {
			t.Skip(err)
		}
		ed.Ask("hi")
		wantNotIn(t, newestRequest(model).System, "canary")
	}
}

func TestFirstRequestIsSmall(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		for limit, flags := range map[int]agentproto.ClientFlags{8000: {}, 10_000: {Save: true, Diagnostics: true, Lookup: true}} {
			ed, model := scripted(t, lsptest.Config{API: api, Flags: flags})
			ed.Ask("hi")
			size := len(newestRequest(model).Raw)
			if t.Logf("%d bytes of %d", size, limit); size > limit {
				t.Fail()
			}
		}
	})
}

func TestPrefixNeverChangesWithinAConversation(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, model := scripted(t, lsptest.Config{API: api, Files: files{"AGENTS.md": "first rule"}}, calls("directory_list", nil).Thinks("hm"))
		turn := ed.Ask("hi")
		first := newestRequest(model)
		ed.WriteDisk("AGENTS.md", "second rule")
		ed.Chat(chatParams{Message: "think", ConversationID: turn.ConversationID, Mode: agentproto.ModePlan})
		wantIn(t, newestRequest(model).Last().Text, "Plan mode is on")
		wantSame(t, len(newestRequest(model).Tools), len(first.Tools))
		turn.Then("do it")
		wantIn(t, newestRequest(model).Last().Text, "Plan mode is off")
		wantSame(t, newestRequest(model).System, first.System)

		ed.Chat(chatParams{Message: "another model", ConversationID: turn.ConversationID, Model: "test/org/other"})
		wantSame(t, newestRequest(model).Model, "org/other")
		wantIn(t, newestRequest(model).System, "second rule")
	})
}

func TestWhatChangesOftenTravelsWithTheMessage(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{Environ: []string{"PATH=" + os.Getenv("PATH")}})
	git := func(arguments ...string) {
		command := exec.Command(testenv.Program(t, "git"), arguments...)
		command.Dir, command.Env = ed.Root, []string{"HOME=" + ed.Home}
		wantSame(t, command.Run(), nil)
	}
	git("init", "--initial-branch=fix/tabs")
	turn := ed.Chat(chatParams{Message: "hi", Unattended: true})
	first := newestRequest(model)
	wantIn(t, first.Last().Text, "It is now", "branch fix/tabs, with nothing uncommitted", "Nobody is there")

	turn.Then("again")
	wantSame(t, newestRequest(model).Last().Text, "again")
	ed.WriteDisk("new.txt", "")
	turn.Then("and now")
	wantIn(t, newestRequest(model).Last().Text, "?? new.txt")

	git("switch", "--create", "other")
	git("config", "filter.x.clean", "touch ran")
	ed.Ask("a new conversation")
	wantIn(t, newestRequest(model).Last().Text, "branch other.")
	wantNotIn(t, newestRequest(model).Last().Text, "new.txt", "Nobody")
	wantSame(t, newestRequest(model).System, first.System)
}

func TestTheFirstRequestStaysSmall(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		ed, model := scripted(t, lsptest.Config{API: api, Flags: agentproto.ClientFlags{Diagnostics: true, Lookup: true}})
		ed.Ask("hi")
		if size := len(newestRequest(model).Raw); size > 8000 {
			t.Errorf("the first request has %d bytes, over the limit of 8000", size)
		}
	})
}
