package agent_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestKeysAreNeverShownStoredOrPassedOn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	inEachFormat(t, func(t *testing.T, api string) {
		const key, unused = llmtest.Key, "sk-unused-0123456789"
		ed, model := scripted(t, lsptest.Config{
			API: api, Environ: []string{"OPENAI_API_KEY=" + unused, "COPY=" + key, "PLAIN=visible"},
			Files: files{"conf.txt": "key=" + key + "\nold\n", "AGENTS.md": key, "d/AGENTS.md": unused},
		}, calls("shell_run", args{"command": "env | tr a-z A-Z; cat conf.txt"}).Calls("file_read", args{"path": "conf.txt"}).
			Calls("file_search", args{"pattern": "key"}).Calls("directory_list", args{"path": "d"}).
			Calls("file_write", writing("conf.txt", "key=[redacted]\n")).Calls("file_edit", swap("conf.txt", "old", "new")).
			Calls("file_edit", swap("conf.txt", "key=sk-x", "")))
		ed.Always(agentproto.Allow)
		turn := ed.Chat(chatParams{Message: "my key is " + key + " @conf.txt", Context: contextItems{{Text: unused, Label: key}, {URI: ed.URI(key)}}})

		wantSame(t, outcomes(turn), "ok ok ok ok CONFLICT ok FAILED")
		wantIn(t, turn.Results()[0].Content, "PLAIN=VISIBLE")
		wantNotIn(t, turn.Results()[0].Content, "SK-TEST", "SK-UNUSED")
		wantIn(t, turn.AwaitEvent("toolOutput").Text, "=")
		ed.WantDisk("conf.txt", "key="+key+"\nnew\n")
		shown, _ := json.Marshal([]any{turn.Events(), turn.ChatResult, lsptest.Must[any](ed, agentproto.MethodStatus, nil)})
		wantNotIn(t, string(shown)+string(newestRequest(model).Raw), key, unused)

		stored := 0
		wantSame(t, filepath.WalkDir(ed.Home, func(path string, _ fs.DirEntry, err error) error {
			if raw, unread := os.ReadFile(path); unread == nil && filepath.Base(filepath.Dir(path)) == "conversations" {
				stored += len(raw)
				wantNotIn(t, string(raw), key, unused)
			}
			return err
		}), nil)
		wantSame(t, stored > 0, true)
	})
}

func TestAKeyThatIsStreamedInPiecesIsNotShown(t *testing.T) {
	t.Parallel()
	said := "sk sk-t " + llmtest.Key + llmtest.Key + " é " + llmtest.Key[:6]
	for size := 1; size <= len(llmtest.Key); size++ {
		deltas := make(chan string, len(said))
		for piece := range slices.Chunk([]rune(said), size) {
			deltas <- string(piece)
		}
		close(deltas)
		ed, _ := scripted(t, lsptest.Config{}, llmtest.Streams(deltas))
		turn, shown := ed.Ask("hi"), ""
		for _, event := range turn.Events() {
			shown += event.Text
		}
		wantSame(t, turn.Text, shown)
		// A start too short to tell may show.
		wantSame(t, regexp.MustCompile(`(sk-|sk|s)\[`).ReplaceAllString(shown, "["), "sk sk-t [redacted][redacted] é "+llmtest.Key[:6])
	}
}

func TestAKeyFromACommandStaysOutOfTheTitle(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs echo")
	}
	const key = "sk-from-a-command-0123456789"
	model := llmtest.Start(t, says("Done."))
	model.RequireKey(key)
	settings := model.Settings("openai-chat")
	provider := settings["providers"].(args)["test"].(args)
	delete(provider, "api_key")
	provider["api_key_command"] = []string{"echo", key}
	ed := lsptest.Start(t, lsptest.Config{Settings: settings})

	ed.Ask("is " + key + " valid?")

	title := lsptest.Must[agentproto.ListConversationsResult](ed, agentproto.MethodListConversations, nil).Conversations[0].Title
	wantIn(t, title, "valid?")
	wantNotIn(t, title, "sk-from")
}

func TestAWordThatIsAPasswordStaysWhole(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	const text, secret = "postgres lm-studio my-own-tools", "Zq8vT3kLw0pXr7"
	model := llmtest.Start(t, calls("file_read", args{"path": "postgres.txt"}).Calls("shell_run", args{"command": "echo $PATH $DB"}), says(text))
	settings := model.Settings(llmtest.Chat)
	settings["providers"].(args)["test"].(args)["api_key"] = "lm-studio"
	settings["mcp"] = args{"db": args{"command": []string{"false"}, "env": args{
		"POSTGRES_PASSWORD": "postgres", "OTHER_PASSWORD": "my-own-tools", "DATABASE_URL": "postgres://me:" + secret + "@db/app",
	}}}
	const path = "/usr/lib/postgresql/bin:/opt/lm-studio:/opt/my-own-tools:/usr/bin:/bin"
	ed := lsptest.Start(t, lsptest.Config{
		Settings: settings, Flags: asking, Files: files{"postgres.txt": text + " " + secret}, Environ: []string{"PATH=" + path, "DB=postgres"},
	})
	ed.Always(agentproto.Allow)
	turn := ed.Ask(text)
	wantSame(t, turn.Text, text)
	wantIn(t, model.Requests()[0].Last().Text, text)
	wantIn(t, turn.Results()[0].Content, text+" [redacted]")
	wantIn(t, turn.Results()[1].Content, path+" postgres")
}
