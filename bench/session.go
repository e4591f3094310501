package main

import (
	"fmt"
	"os"
	"time"

	"go.lsp.dev/uri"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

func fileURI(path string) string { return string(uri.File(path)) }

func initializeParams(dir string, processID any, settings object) object {
	return object{
		"processId": processID, "rootUri": fileURI(dir), "initializationOptions": settings,
		"workspaceFolders": []object{{"uri": fileURI(dir), "name": "bench"}},
		"capabilities": object{
			"workspace":    object{"applyEdit": true, "workspaceEdit": object{"documentChanges": true}},
			"experimental": object{"agent": agentproto.ClientFlags{Approve: true}},
		},
	}
}

// serve starts agent-ls in a workspace, as an editor does.
func (b *bench) serve(dir string, settings object, handle handler) (*client, error) {
	c, err := spawn(b.command(dir, b.binary), handle)
	if err != nil {
		return nil, err
	}
	if _, err := c.call("initialize", initializeParams(dir, os.Getpid(), settings), nil); err != nil {
		c.close()
		return nil, err
	}
	c.notify("initialized", object{})
	return c, nil
}

// unasked returns settings under which calls up to this risk need no approval.
func unasked(risk agentproto.Risk) object { return object{"approval": object{"auto": risk}} }

func (c *client) open(docURI, content string) {
	c.notify("textDocument/didOpen", object{"textDocument": object{"uri": docURI, "languageId": "go", "version": 1, "text": content}})
}

func (c *client) change(docURI string, version int, changes []object) time.Time {
	return c.notify("textDocument/didChange", object{"textDocument": object{"uri": docURI, "version": version}, "contentChanges": changes})
}

// catchUp returns when the server had handled all that was sent: it answers this request in order.
func (c *client) catchUp(docURI string) (time.Time, error) {
	return c.finish(c.send("textDocument/codeLens", object{"textDocument": object{"uri": docURI}}), nil)
}

// toolResult has the fields of every tool that is measured.
type toolResult struct {
	OK               bool
	Content, Message string
	Changes          []agentproto.Change
	Data             struct {
		WasTruncated bool
		ExitCode     int
		Paths        []string
		Matches      []struct {
			Path, Text string
			Line       int
		}
		Entries []struct{ Name string }
	}
}

func (c *client) tool(name string, arguments object) (result toolResult, took time.Duration, err error) {
	took, err = c.call(agentproto.MethodCallTool, object{"name": name, "arguments": arguments}, &result)
	if err == nil && !result.OK {
		err = fmt.Errorf("%s failed: %s", name, result.Message)
	}
	return result, took, err
}

func (c *client) chat() request {
	return c.send(agentproto.MethodChat, object{"message": "Go on.", "streamToken": "stream"})
}

// onText passes on the text deltas of a turn.
func onText(take func(delta string, arrived time.Time)) handler {
	return func(_ *client, msg message) any {
		var progress struct{ Value struct{ Type, Text string } }
		if json.Unmarshal(msg.Params, &progress) == nil && progress.Value.Type == agentproto.EventText {
			take(progress.Value.Text, msg.arrived)
		}
		return nil
	}
}
