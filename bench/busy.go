package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/rpc"
	"agent-ls/internal/text"
)

// measureBusy asks for code actions during some work, and then cancels that work.
func measureBusy(b *bench) {
	source := b.goSource()
	f := formats()[0]
	endless := func(e exchange) {
		e.send(f.begin)
		for burst := strings.Repeat(fmt.Sprintf(f.delta, "word "), 10); ; e.send(burst) {
			select {
			case <-e.left:
				return
			case <-time.After(time.Millisecond):
			}
		}
	}
	b.withModel(source, f, endless, nil, func(c *client) {
		docURI := fileURI(filepath.Join(source, "new.go"))
		c.open(docURI, strings.Join(codeLines(100), ""))
		search := func() request {
			arguments := object{"pattern": `\w{60}\s\w{60}`}
			return c.send(agentproto.MethodCallTool, object{"name": "file_search", "arguments": arguments})
		}
		b.interrupt(c, "a search", docURI, search)
		b.interrupt(c, "a stream", docURI, c.chat)
	})
}

func (b *bench) interrupt(c *client, work, docURI string, begin func() request) {
	const asksPerRound = 10
	params := object{
		"textDocument": object{"uri": docURI}, "range": text.Range{End: text.Position{Line: 2}}, "context": object{},
	}
	var answers, cancels samples
	for range b.size(30, 1) {
		running := begin()
		for range asksPerRound {
			time.Sleep(2 * time.Millisecond)
			if len(running.response) > 0 {
				break
			}
			var actions []object
			answers.add(c.call("textDocument/codeAction", params, &actions))
			require(len(actions) > 0, "no code actions during %s", work)
		}
		cancelled := c.notify("$/cancelRequest", object{"id": running.id})
		response := c.await(running)
		require(response.Error == nil || response.Error.Code == int(rpc.CodeCancelled), "%s failed: %+v", work, response.Error)
		if response.arrived.After(cancelled) {
			// Work that ignored the cancellation counts too, with all the time that it went on.
			cancels.add(response.arrived.Sub(cancelled))
		}
	}
	if len(answers) == 0 || len(cancels) == 0 {
		b.leftOut("requests during "+work, errors.New("it ended too soon"))
		return
	}
	b.print(row{"an answer during " + work + ", p99", answers.percentile(99), "ms", 10,
		fmt.Sprintf("median %.2f ms, worst of %d %.2f ms", answers.median(), len(answers), answers.percentile(100))})
	b.print(row{"a cancel of " + work + ", worst", cancels.percentile(100), "ms", 50,
		fmt.Sprintf("median of %d %.2f ms", len(cancels), cancels.median())})
}
