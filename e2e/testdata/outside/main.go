// This program is built outside the module, and uses every exported name that needs no internal type. It must never have to change.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"agent-ls/agent"
	"agent-ls/lsp"
	"agent-ls/tools"
)

func main() {
	fmt.Println(tools.CanonicalName("file.read"), tools.SumOf("a") == tools.SumOf("a"), tools.SumOf("a") == tools.SumOf("b"))
	fmt.Println(tools.RuleSandboxed, tools.RuleNetwork, tools.RuleUnsandboxed)

	var registry tools.Registry = tools.NewRegistry(nil, nil)
	env := &tools.Env{MaxContentBytes: 1, Output: func(string) {}, Unreadable: func(string) bool { return false }, Shell: nil}
	fmt.Println(registry.OnlyLooks("file_read"), registry.OnlyLooks("file_write"))
	_, err := registry.Prepare(context.Background(), env, "file_read", `{}`)
	var result tools.Result = tools.Failure(err)
	fmt.Println(result.OK, result.Code, result.Incomplete, len(result.Images), len(tools.FoundPaths(result.ToolResult)))

	_ = tools.Plan{
		Tool: "t", Summary: "s", Risk: "low", Writes: true, MustAsk: true, Sensitive: []string{""}, Warnings: []string{""},
		Command: &tools.Command{Line: "ls", Rule: tools.RuleSandboxed, Observed: tools.Observed{Notes: []string{""}}},
		Run:     func(context.Context) (tools.Result, error) { return result, nil },
	}
	_ = tools.Shell{Environ: os.Environ, Turn: make(chan struct{})}
	_ = tools.Finding{URI: "u", Line: 1, Text: "t"}
	_ = tools.FileEdit{URI: "u", NewURI: "n", Edits: []tools.TextEdit{{NewText: "t"}}}

	core := agent.New(agent.Options{
		Editor: "e", StateDir: os.Getenv("HOME"), Environ: os.Environ(), Getenv: os.Getenv,
		FilesChanged: func(string, []string) {}, Language: tools.Language(nil),
	})
	accepted, _ := core.Steer("none", "hello")
	_, err = core.Chat(context.Background(), agent.Request{
		Message: "m", ConversationID: "c", ReplaceTurnID: "r", AfterTurnID: "a", Model: "p/m", Mode: "no such mode", Instruction: "i",
		Attachments: []agent.Attachment{{Label: "l", Text: "t"}}, Ask: agent.Asker(nil),
	})
	failed, _ := errors.AsType[*agent.Error](err)
	fmt.Println(accepted, failed.Reason == agent.ReasonInvalid, failed.Error() == failed.Message)

	serverIn, toServer := io.Pipe()
	go func() {
		for _, message := range []string{`"id":1,"method":"initialize","params":{}`, `"id":2,"method":"shutdown"`, `"method":"exit"`} {
			body := `{"jsonrpc":"2.0",` + message + `}`
			fmt.Fprintf(toServer, "Content-Length: %d\r\n\r\n%s", len(body), body)
		}
	}()
	fmt.Println("\nserved:", lsp.Serve(context.Background(), serverIn, os.Stdout, lsp.Options{Version: "outside", Environ: os.Environ()}))
}
