package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/text"
)

const suggested = "first + second\n\tcheck(total)"

// typist types in one document, and asks for a suggestion after each keystroke.
type typist struct {
	*client
	docURI  string
	version int
}

// press returns when the request was sent, when its answer came, and the suggestion.
func (t *typist) press(at text.Position, typed string) (sent, answered time.Time, suggestion string) {
	t.version++
	t.change(t.docURI, t.version, []object{{"range": text.Range{Start: at, End: at}, "text": typed}})
	t.catchUp(t.docURI) // An editor waits 50 ms or more before it asks.
	at.Character += len(typed)
	request := t.send("textDocument/inlineCompletion", object{"textDocument": object{"uri": t.docURI}, "position": at})
	var list struct{ Items []struct{ InsertText string } }
	answered = t.finish(request, &list)
	if len(list.Items) > 0 {
		suggestion = list.Items[0].InsertText
	}
	return request.sent, answered, suggestion
}

// measureCompletion counts as ours all the time outside the provider's handler, so both pipes and both ways over loopback too.
func measureCompletion(b *bench) {
	lines := codeLines(b.size(10_000, 200))
	dir := b.workspace(map[string]string{".git/HEAD": "", ".gitignore": "*.log\n/build\nnode_modules/\n"})
	providerTime := make(chan time.Duration, 1)
	reply := func(e exchange) {
		if !strings.Contains(string(e.body), "other3.go") {
			return // Without the other files there is no suggestion, which fails the run.
		}
		answer := events(fmt.Sprintf(`{"choices":[{"text":%q,"finish_reason":"stop"}]}`, suggested), "[DONE]")
		providerTime <- time.Since(e.arrived)
		_, _ = e.w.Write([]byte(answer))
	}
	model, provider := startProvider(reply)
	defer model.Close()
	provider["fim"] = "openai"

	// typeInAll makes the same keystrokes with completion off and on, and returns what the server has used.
	typeInAll := func(completion object, each func(t *typist, at text.Position)) usage {
		c := b.serve(dir, object{"completion": completion, "providers": object{"bench": provider}}, nil)
		defer c.close()
		for i := range 4 {
			c.open(fileURI(filepath.Join(dir, "pkg", fmt.Sprintf("other%d.go", i))), strings.ReplaceAll(strings.Join(lines[:100], ""), "value", "other"))
		}
		t := &typist{client: c, docURI: fileURI(filepath.Join(dir, "pkg", documentName)), version: 1}
		c.open(t.docURI, strings.Join(lines, ""))
		for i := range b.size(3000, 5) {
			// A prime step scatters the keystrokes, each at the end of another line.
			each(t, text.Position{Line: i * 7919 % len(lines), Character: len(lines[0]) - 1})
		}
		used, _ := usageOf(c.cmd.Process.Pid) // It stays zero where the system does not tell.
		return used
	}
	without := typeInAll(nil, func(t *typist, at text.Position) {
		t.press(at, ";")
		at.Character++
		t.press(at, suggested[:1])
	})
	var added, cached samples
	with := typeInAll(object{"model": "bench/scripted"}, func(t *typist, at text.Position) {
		sent, answered, got := t.press(at, ";")
		require(got == suggested, "the suggestion is %q", got)
		added.add(answered.Sub(sent) - <-providerTime)
		at.Character++
		sent, answered, got = t.press(at, suggested[:1])
		require(got == suggested[1:] && len(providerTime) == 0, "typing through the suggestion gave %q, or made a request", got)
		cached.add(answered.Sub(sent))
	})
	b.print(row{"added to a suggestion in 10,000 lines, p99", added.percentile(99), "ms", 1, fmt.Sprintf("median %.2f ms", added.median())})
	b.print(row{"typing through a suggestion, p99", cached.percentile(99), "ms", 1, fmt.Sprintf("median %.2f ms", cached.median())})
	if with.resident > 0 {
		b.print(row{"memory that completion adds", with.resident - without.resident, "MiB", 5,
			fmt.Sprintf("%.1f MiB with it, %.1f without", with.resident, without.resident)})
		each := millis(with.processor-without.processor) / float64(len(added))
		b.print(row{"processor time of a suggestion, mean", each, "ms", noTarget, "other load changes this least"})
	}
}
