package main

import (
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

// serve starts agent-ls in a workspace, as an editor does. The caller must close it.
func (b *bench) serve(dir string, settings object, handle handler) *client {
	c := spawn(b.command(dir, b.binary), handle)
	err := attempt(func() { c.call("initialize", initializeParams(dir, os.Getpid(), settings), nil) })
	if err != nil {
		c.close()
	}
	check(err)
	c.notify("initialized", object{})
	return c
}

// autoApprove returns settings under which calls up to this risk need no approval.
func autoApprove(risk agentproto.Risk) object { return object{"approval": object{"auto": risk}} }

func (c *client) open(docURI, content string) {
	document := object{"uri": docURI, "languageId": "go", "version": 1, "text": content}
	c.notify("textDocument/didOpen", object{"textDocument": document})
}

func (c *client) change(docURI string, version int, changes []object) time.Time {
	document := object{"uri": docURI, "version": version}
	return c.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": changes})
}

// catchUp waits until the server has handled every earlier message, and returns that time. It uses a request that the
// server answers in order.
func (c *client) catchUp(docURI string) time.Time {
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

// tool calls a tool that must succeed.
func (c *client) tool(name string, arguments object) (result toolResult, took time.Duration) {
	took = c.call(agentproto.MethodCallTool, object{"name": name, "arguments": arguments}, &result)
	require(result.OK, "%s failed: %s", name, result.Message)
	return result, took
}

func (c *client) chat() request {
	return c.send(agentproto.MethodChat, object{"message": "Go on.", "streamToken": "stream"})
}

// onText returns a handler that calls take with each text delta of a turn.
func onText(take func(delta string, arrived time.Time)) handler {
	return func(_ *client, msg message) any {
		var progress struct{ Value struct{ Type, Text string } }
		if json.Unmarshal(msg.Params, &progress) == nil && progress.Value.Type == agentproto.EventText {
			take(progress.Value.Text, msg.arrived)
		}
		return nil
	}
}
