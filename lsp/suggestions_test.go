package lsp_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/rpc"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

// typist is an editor with completion turned on.
type typist struct {
	*lsptest.Editor
	t     *testing.T
	model *llmtest.Server
	unit  text.Unit
}

// startTypist has the model answer every request alike. The config's settings are added to those for the format.
func startTypist(t *testing.T, format, answer string, config lsptest.Config) *typist {
	t.Parallel()
	model := llmtest.Start(t)
	model.Fill(func(llmtest.Infill) llmtest.Step { return says(answer) })
	settings := model.InfillSettings(format)
	maps.Copy(settings, config.Settings)
	config.Settings = settings
	return &typist{lsptest.Start(t, config), t, model, config.Acts.Unit}
}

type inlineItem struct {
	InsertText string
	Range      text.Range
}

// after names the place at the end of the first occurrence of a text in a buffer.
func (ed *typist) after(name, before string) args {
	content := ed.Buffer(name)
	at := strings.Index(content, before)
	if at < 0 {
		ed.t.Errorf("%s has no %q", name, before)
	}
	position := text.NewRope(content, false).Position(at+len(before), ed.unit)
	return args{"textDocument": args{"uri": ed.URI(name)}, "position": position, "context": args{"triggerKind": 2}}
}

func (ed *typist) request(place args) (string, error) {
	list, err := lsptest.Call[struct{ Items *[]inlineItem }](ed.Editor, "textDocument/inlineCompletion", place)
	switch {
	case err != nil:
		return "", err
	case list.Items == nil:
		return "", errors.New("the answer is no list, so Neovim would keep an old suggestion")
	case len(*list.Items) == 0:
		return "", nil
	}
	item := (*list.Items)[0]
	if item.InsertText == "" || item.Range.Start != place["position"] || item.Range.End != place["position"] {
		return "", fmt.Errorf("got %+v for a cursor at %+v", item, place["position"])
	}
	return item.InsertText, nil
}

func (ed *typist) wantSuggestion(name, before, want string) {
	ed.t.Helper()
	if got, err := ed.request(ed.after(name, before)); got != want || err != nil {
		ed.t.Fatalf("after %q in %s, got %q, %v; want %q", before, name, got, err, want)
	}
}

func (ed *typist) wantRequests(want int) []llmtest.Infill {
	ed.t.Helper()
	infills := ed.model.Infills()
	if len(infills) != want {
		ed.t.Fatalf("the provider got %d requests, want %d: %+v", len(infills), want, infills)
	}
	return infills
}

// holdAnswers makes the model wait for ever, and returns its requests as they arrive.
func (ed *typist) holdAnswers() <-chan llmtest.Infill {
	arrived := make(chan llmtest.Infill, 8)
	ed.model.Fill(func(request llmtest.Infill) llmtest.Step {
		arrived <- request
		return llmtest.Streams(make(chan string))
	})
	return arrived
}

func (ed *typist) messages() []struct{ Message string } {
	return lsptest.All[struct{ Message string }](ed.Editor, "window/showMessage")
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(lsptest.Patience):
		t.Fatal("timed out")
	}
	return value
}

func TestSuggestionInEachFormat(t *testing.T) {
	for _, format := range llmtest.InfillFormats() {
		t.Run(format, func(t *testing.T) {
			ed := startTypist(t, format, "a + b\n    unfinis", lsptest.Config{Files: files{"sum.py": "saved\n"}})
			ed.model.RequireKey(llmtest.Key)
			ed.OpenText("other.py", "def helper(): pass\n")
			ed.OpenText("sum.py", "def add(a, b):\n    return \n\nprint(add)\nx = ")
			ed.wantSuggestion("sum.py", "return ", "a + b\n    unfinis")
			ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says("1\nunfinis").Stops(llm.StopLength) })
			ed.wantSuggestion("sum.py", "x = ", "1")

			sent := ed.wantRequests(2)
			if !strings.HasSuffix(sent[0].Prefix, "def add(a, b):\n    return ") || sent[0].Suffix != "\n\nprint(add)\nx = " ||
				sent[0].Format != format || sent[0].Model != "filler" || sent[0].MaxTokens != 128 {
				t.Errorf("sent %+v", sent[0])
			}
			if format == "llama.cpp" {
				wantIn(t, sent[0].Raw, `"input_extra":[{"filename":"other.py","text":"def helper(): pass\n"}]`)
			} else {
				wantIn(t, sent[0].Prefix, "# From other.py:\n# def helper(): pass\n")
			}
			if sent[0].Remote != sent[1].Remote {
				t.Error("the connection was not kept for the second request")
			}
		})
	}
}

func TestPresetsKnowTheirFormat(t *testing.T) {
	for provider, endpoint := range map[string]string{
		"llama.cpp": "/infill", "ollama": "/api/generate", "openai": "/v1/completions", "deepseek": "/beta/completions", "mistral": "/v1/fim/completions",
	} {
		for _, path := range []string{"", "/v1"} {
			t.Run(provider+path, func(t *testing.T) {
				ed := startTypist(t, "", "1", lsptest.Config{})
				ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{
					"completion": args{"model": provider + "/m", "max_tokens": 9},
					"providers":  args{provider: args{"base_url": ed.model.URL + path, "headers": args{"X-Team": "a"}}},
				}}})
				ed.OpenText("a.py", "x = ")
				ed.wantSuggestion("a.py", "x = ", "1")
				if sent := ed.wantRequests(1)[0]; sent.Path != endpoint || sent.MaxTokens != 9 || sent.Header.Get("X-Team") != "a" {
					t.Errorf("sent %+v", sent)
				}
			})
		}
	}
}

func TestAnswerThatIsNotStreamed(t *testing.T) {
	ed := startTypist(t, "mistral", "", lsptest.Config{})
	ed.model.Fill(func(llmtest.Infill) llmtest.Step {
		return llmtest.Raw(http.StatusOK, "{\n"+`"choices": [{"message": {"content": "1"}, "finish_reason": "stop"}]`+"\n}")
	})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "1")
}

// In each case, ‸ is the cursor.
func TestSuggestionIsShaped(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "", lsptest.Config{})
	for i, c := range []struct{ name, file, answer, want string }{
		{"ends with the block around it", "def f():\n    x = ‸\n", "1\n    return x\n\ndef g():\n    pass", "1\n    return x"},
		{"ends with the block that it opens", "class A:\n    def f(self):‸\n", "\n        return 1\n\n    def g(self):\n", "\n        return 1"},
		{"closes the block that it opens", "func f() {‸\n", "\n\treturn\n}\n\nfunc g() {\n}", "\n\treturn\n}"},
		{"goes through else", "\tif ‸\n", "a {\n\t\tb()\n\t} else {\n\t\tc()\n\t}\n\td()", "a {\n\t\tb()\n\t} else {\n\t\tc()\n\t}"},
		{"brace on a line of its own", "void ‸\n", "f()\n{\n  g();\n}\nvoid h()", "f()\n{\n  g();\n}"},
		{"ends with a paragraph at the top level", "import ‸\n", "os\nimport re\n\nx = 1", "os\nimport re"},
		{"starts after a gap", "import os\n‸", "\n\ndef f():\n    pass\n\nx = 1", "\n\ndef f():\n    pass"},
		{"leaves the closer that follows", "func f() {‸\n}\n", "\n\treturn\n}", "\n\treturn"},
		{"keeps a closer of its own", "func f() {\n\tif ‸\n}\n", "a {\n\t\tb()\n\t}\n}", "a {\n\t\tb()\n\t}"},
		{"leaves the lines that follow", "a = ‸\nb = 2\nc = 3\n", "1\nb = 2\nc = 3\nd = 4", "1"},
		{"is only the next line", "a = 1\n‸\nb = 2\n", "b = 2", ""},
		{"one line where text follows", "f(‸, 2)\n", "1\nmore", "1"},
		{"unmatched bracket", "print(‸)\n", "total)", "total"},
		{"matched bracket", "print(‸)\n", "len(items)", "len(items)"},
		{"both brackets", "print(‸)\n", "f(a), b);", "f(a), b"},
		{"quote and bracket", "print(\"‸\")\n", "hello\")", "hello"},
		{"rest of the line", "if ‸ > limit:\n", "count > limit:", "count"},
		{"letter in common", "x = ‸name\n", "len", "len"},
		{"spaces become tabs", "func f() {\n\tif ‸\n}\n", "a {\n        b()\n    }", "a {\n\t\tb()\n\t}"},
		{"tabs become spaces", "def f():\n  if ‸\n", "a:\n\t\tb()", "a:\n    b()"},
		{"alignment stays", "func f() {\n\tg(‸\n}\n", "a,\n\t  b)", "a,\n\t  b)"},
		{"is not indented twice", "def f():\n    ‸\n", "    a()\n    b()", "a()\n    b()"},
		{"is indented where the editor has not", "def f():\n    if a:\n    ‸\n", "    b()", "    b()"},
		{"CRLF", "def f():\r\n    x = ‸\r\n    return x\r\n", "1\r\n    x += 1\r\n    return x\r\n", "1\n    x += 1"},
		{"marker token", "x = ‸\n", "1<|endoftext|>y = 2", "1"},
		{"empty", "x = ‸\n", "", ""},
		{"blank", "x = ‸\n", " \n\t\n", ""},
		{"loop of lines", "‸\n", "a = 1\nb = 2\na = 1\nb = 2\na = 1\nb = 2", ""},
		{"loop of one line", "def f():\n    ‸\n", "g()\n    g()\n    g()", ""},
		{"loop within a line", "x = ‸\n", strings.Repeat("foo.", 20), ""},
		{"a ruler is no loop", "# ‸\n", strings.Repeat("-", 76), strings.Repeat("-", 76)},
		{"zeros are no loop", "x = ‸\n", "[0, 0, 0, 0, 0, 0, 0, 0]", "[0, 0, 0, 0, 0, 0, 0, 0]"},
		{"control code", "x = ‸\n", "1\x1b[2J", ""},
	} {
		name := fmt.Sprint(i, ".txt")
		before, after, _ := strings.Cut(c.file, "‸")
		ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says(c.answer) })
		ed.OpenText(name, before+after)
		if got, err := ed.request(ed.after(name, before)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
		ed.Close(name)
	}
}

func TestSuggestionInEachEditorsUnits(t *testing.T) {
	for _, acts := range lsptest.Personalities {
		t.Run(acts.Name, func(t *testing.T) {
			ed := startTypist(t, "llama.cpp", "🎉é", lsptest.Config{Acts: acts})
			ed.OpenText("a.go", "\uFEFF// é\r\n\ts := \"😀\" + \"\" // 😀\r\nend\r\n")
			ed.wantSuggestion("a.go", `+ "`, "🎉é")
			ed.Replace("a.go", `+ "`, `+ "🎉`)
			ed.wantSuggestion("a.go", "🎉", "é")
			if sent := ed.wantRequests(1)[0]; sent.Prefix != "// é\n\ts := \"😀\" + \"" || sent.Suffix != "\" // 😀\nend\n" {
				t.Errorf("sent %q and %q", sent.Prefix, sent.Suffix)
			}
		})
	}
}

func numbered(word string, count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "%s_%d = %d\n", word, i, i)
	}
	return lines.String()
}

func TestPromptKeepsItsStartWhileTyping(t *testing.T) {
	ed := startTypist(t, "openai", "", lsptest.Config{})
	for _, name := range []string{"oldest", "d", "c", "b", "a"} {
		ed.OpenText(name+".py", numbered(name, 1000))
	}
	ed.Replace("c.py", "c_500 = 500", "c_500 = edited")
	ed.Menu("d.py", lsptest.Lines(700, 700), args{})
	ed.OpenText("copy.py", "main_9999 = 9999\n")
	ed.OpenText("main.py", "import first\n"+numbered("main", 10000))
	const lines = 100
	for i := range lines {
		line := fmt.Sprintf("typed_%03d = 1\n", i)
		ed.Append("main.py", line)
		ed.wantSuggestion("main.py", line, "")
	}

	sent, moves := ed.wantRequests(lines), 0
	wantIn(t, sent[0].Prefix, "# a_0 = 0\n", "# b_0 = 0\n", "# c_500 = edited\n", "# d_700 = 700\n", "# import first\n")
	wantNotIn(t, sent[0].Prefix, "oldest", "copy.py", "main_5000")
	for i := 1; i < lines; i++ {
		if !strings.HasPrefix(sent[i].Prefix, sent[i-1].Prefix) {
			moves++
		}
	}
	if moves > 2 || len(sent[lines-1].Raw) > 12<<10 {
		t.Errorf("the prompt's start moved %d times in %d lines, and the last request has %d bytes", moves, lines, len(sent[lines-1].Raw))
	}
}

func TestNoSuggestionInAVeryLongLine(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
	ed.OpenText("a.js", "start"+strings.Repeat("é;", 5000)+"end")
	ed.wantSuggestion("a.js", "start", "")
	ed.wantSuggestion("a.js", "end", "")
	ed.wantRequests(0)
}

func TestTypingThroughOrGoingBackNeedsNoRequest(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "one()\n\ttwo()", lsptest.Config{})
	ed.OpenText("a.go", strings.ReplaceAll(numbered("v", 500), "\n", "\r\n")+"\tx = \r\n}\r\n")
	ed.wantSuggestion("a.go", "x = ", "one()\n\ttwo()")
	ed.Replace("a.go", "x = ", "x = on")
	ed.wantSuggestion("a.go", "x = on", "e()\n\ttwo()")
	ed.Replace("a.go", "x = on", "x = one()\r\n\t")
	ed.wantSuggestion("a.go", "one()\r\n\t", "two()")
	ed.wantRequests(1)

	ed.Replace("a.go", "one()\r\n\t", "other")
	ed.wantSuggestion("a.go", "other", "one()\n\ttwo()")
	ed.wantRequests(2)
	ed.Replace("a.go", "other", "")
	ed.Replace("a.go", "v_0 ", "far_above ")
	ed.wantSuggestion("a.go", "x = ", "one()\n\ttwo()")
	ed.wantRequests(2)

	ed.Replace("a.go", "v_499 ", "near ")
	ed.wantSuggestion("a.go", "x = ", "one()\n\ttwo()")
	ed.wantRequests(3)
}

func TestNewerKeystrokeCancelsAtTheProvider(t *testing.T) {
	for name, interrupt := range map[string]func(*typist){
		"keystroke": func(ed *typist) { ed.Append("a.py", "1") },
		"close":     func(ed *typist) { ed.Close("a.py") },
		"request": func(ed *typist) {
			ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says("y") })
			ed.wantSuggestion("a.py", "x", "y")
		},
		// The editor's first request was initialize.
		"cancellation": func(ed *typist) { ed.Notify("$/cancelRequest", args{"id": 2}) },
	} {
		t.Run(name, func(t *testing.T) {
			ed := startTypist(t, "llama.cpp", "", lsptest.Config{})
			arrived, failed := ed.holdAnswers(), make(chan error, 1)
			ed.OpenText("a.py", "x = ")
			go func() { _, err := ed.request(ed.after("a.py", "x = ")); failed <- err }()
			held := receive(t, arrived)

			interrupt(ed)

			receive(t, held.Ended)
			if coded, ok := errors.AsType[*jsonrpc2.Error](receive(t, failed)); !ok || coded.Code != rpc.CodeCancelled || len(ed.messages()) > 0 {
				t.Errorf("got %v and the messages %v", coded, ed.messages())
			}
		})
	}
}

func TestModelIsStoppedOnceItHasSaidEnough(t *testing.T) {
	for name, c := range map[string]struct{ answer, want string }{
		"block ends":    {"1\n    y = 2\ndef g():\n", "1\n    y = 2"},
		"model is slow": {"1\n    unfinis", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startTypist(t, "ollama", "", lsptest.Config{})
			ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says(c.answer).HeldUntil(make(chan struct{})) })
			ed.OpenText("a.py", "def f():\n    x = ")
			ed.wantSuggestion("a.py", "x = ", c.want)
			receive(t, ed.wantRequests(1)[0].Ended)
		})
	}
}

func TestSuggestionDoesNotWaitForATurn(t *testing.T) {
	ed := startTypist(t, "openai", "1", lsptest.Config{})
	release := make(chan struct{})
	ed.model.Script(says("Thinking. ").HeldUntil(release))
	ed.OpenText("a.py", "x = ")
	turn := ed.Begin(agentproto.ChatParams{Message: "hello"})
	turn.AwaitEvent("text")

	ed.wantSuggestion("a.py", "x = ", "1")

	close(release)
	wantIn(t, turn.Wait().Text, "Thinking.")
}

func TestFailingProviderIsReportedOnceAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		step     llmtest.Step
		provider args
		want     string
	}{
		"down":         {want: "Cannot reach test"},
		"error":        {step: llmtest.Fails(http.StatusInternalServerError, "on fire"), want: "on fire"},
		"rate limit":   {step: llmtest.Fails(http.StatusTooManyRequests, "slow down"), want: "limiting requests"},
		"key":          {step: llmtest.Fails(http.StatusUnauthorized, "bad "+llmtest.Key), want: "refused the key"},
		"chat model":   {step: llmtest.Fails(http.StatusNotImplemented, "Infill is not supported by this model"), want: "trained for it"},
		"no model":     {step: llmtest.Fails(http.StatusNotFound, "no such model"), want: "Set completion.model"},
		"web page":     {step: llmtest.Raw(http.StatusOK, "<title>Log in</title>"), want: "a web page: Log in"},
		"stream error": {step: llmtest.Raw(http.StatusOK, "data: {\"error\":{\"message\":\"no memory\"}}\n\n"), want: "no memory"},
		"broken off":   {step: says("a b c").CutAt(80), want: "broke off"},
		"silent":       {step: llmtest.Streams(make(chan string)), provider: args{"idle_timeout": "50ms"}, want: "idle_timeout"},
		"no key":       {provider: args{"api_key": "", "api_key_env": "UNSET"}, want: "UNSET"},
	} {
		t.Run(name, func(t *testing.T) {
			ed := startTypist(t, "llama.cpp", "", lsptest.Config{})
			ed.model.Fill(func(llmtest.Infill) llmtest.Step { return c.step })
			if name == "down" {
				// The port stays ours, so that the request cannot reach anything else.
				ed.model.Fill(func(llmtest.Infill) llmtest.Step { panic(http.ErrAbortHandler) })
			}
			ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{"providers": args{"test": c.provider}}}})
			ed.OpenText("a.py", "x = ")
			for _, typed := range []string{"a", "b", "c"} {
				ed.Append("a.py", typed)
				ed.wantSuggestion("a.py", typed, "")
			}

			wantNotIn(t, ed.AwaitMessage(c.want), llmtest.Key)
			if len(ed.messages()) != 1 || len(ed.model.Infills()) > 1 {
				t.Errorf("got the messages %v after %d requests", ed.messages(), len(ed.model.Infills()))
			}
			ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says("1") })
			ed.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": args{}}})
			ed.wantSuggestion("a.py", "c", "1")
		})
	}
}

func TestKeptConnectionThatWasClosedIsNoFailure(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "1")
	kept := ed.wantRequests(1)[0].Remote
	ed.model.Fill(func(request llmtest.Infill) llmtest.Step {
		if request.Remote == kept {
			panic(http.ErrAbortHandler)
		}
		return says("2")
	})
	ed.Append("a.py", "y")
	ed.wantSuggestion("a.py", "y", "2")
}

func TestProviderWithNoFormatNamesTheSetting(t *testing.T) {
	ed := startTypist(t, "", "1", lsptest.Config{})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "")
	ed.AwaitMessage("Set providers.test.fim")
	ed.wantRequests(0)
}

func TestSuggestionExtendsTheItemOfAnOpenMenu(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "nt(1)", lsptest.Config{})
	ed.OpenText("a.py", "x = pri")
	place, word := ed.after("a.py", "pri"), text.Range{Start: text.Position{Character: 4}, End: text.Position{Character: 7}}
	place["context"] = args{"selectedCompletionInfo": args{"range": word, "text": "print"}}
	list := lsptest.Must[struct{ Items []inlineItem }](ed.Editor, "textDocument/inlineCompletion", place)
	if len(list.Items) != 1 || list.Items[0] != (inlineItem{"print(1)", word}) {
		t.Errorf("got %+v", list)
	}
}

type completionMenu struct {
	IsIncomplete bool
	Items        []struct {
		Label    string
		TextEdit struct {
			Range   text.Range
			NewText string
		}
	}
}

func (ed *typist) menu(name, before string) completionMenu {
	return lsptest.Must[completionMenu](ed.Editor, "textDocument/completion", ed.after(name, before))
}

func TestHelixGetsAReadySuggestionInItsMenu(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "", lsptest.Config{Acts: lsptest.Helix})
	arrived := ed.holdAnswers()
	ed.OpenText("a.py", "def f():\r\n    é = t")
	if menu := ed.menu("a.py", "= t"); len(menu.Items) > 0 || !menu.IsIncomplete {
		t.Fatalf("while the model is silent, the menu is %+v", menu)
	}
	held := receive(t, arrived)
	ed.Append("a.py", "o")
	receive(t, held.Ended)

	ed.model.Fill(func(llmtest.Infill) llmtest.Step { return says("tal()\n    done()") })
	// No message says that a suggestion is ready, so this asks as a user would who opens the menu again and again.
	for deadline := time.Now().Add(lsptest.Patience); len(ed.menu("a.py", "= to").Items) == 0; {
		if time.Now().After(deadline) {
			t.Fatal("no suggestion became ready")
		}
	}
	ed.Append("a.py", "t")
	menu := ed.menu("a.py", "= tot")
	item := menu.Items[0]
	if item.Label != "total() …" || item.TextEdit.NewText != "total()\r\n    done()" || item.TextEdit.Range.Start.Character != len("    é = ") {
		t.Errorf("got %+v", menu)
	}
	ed.wantRequests(2)
}

func TestEditorWithInlineCompletionGetsNoMenuItem(t *testing.T) {
	ed := startTypist(t, "llama.cpp", "1", lsptest.Config{Initialize: func(params args) {
		params["capabilities"].(args)["textDocument"].(args)["inlineCompletion"] = args{}
	}})
	ed.OpenText("a.py", "x = ")
	ed.wantSuggestion("a.py", "x = ", "1")
	if menu := ed.menu("a.py", "x = "); len(menu.Items) > 0 || menu.IsIncomplete || ed.Capabilities["inlineCompletionProvider"] != true {
		t.Errorf("got %+v from a server with %v", menu, ed.Capabilities)
	}
}
