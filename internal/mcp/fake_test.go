package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/config"
)

const modeVariable = "AGENT_LS_TEST_SERVER"

// TestMain lets the test binary be a server that behaves, or misbehaves, as its mode says.
func TestMain(m *testing.M) {
	switch os.Getenv(modeVariable) {
	case "":
		os.Exit(m.Run())
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("log line\n", 50_000)+"\x1b[31mbad token", os.Getenv("TOKEN"))
		os.Exit(3)
	case "noisy":
		fmt.Print("Server ready!\n{\"level\":\"info\"}\n\nloading... ")
	case "gated", "child":
		// The server goes on once the test closes the connection.
		if conn, err := net.Dial("tcp", os.Getenv("GATE")); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	case "old", "new", "echoing", "numbers":
		plainServer(os.Getenv(modeVariable))
		return
	case "parent":
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), modeVariable+"=child")
		_ = child.Run()
	}
	_ = fakeServer().Run(context.Background(), &sdk.StdioTransport{})
}

// plainServer uses no SDK, and knows only the old or only the new handshake.
func plainServer(era string) {
	const opened = `"capabilities":{"tools":{}},"serverInfo":{"name":"plain","version":"1"}`
	answers := map[string]string{
		"initialize": `"result":{"protocolVersion":"2024-11-05",` + opened + `}`,
		"tools/list": `"result":{"tools":[null,{"name":"odd"},{"name":"deaf"},{"name":"odd"}]}`,
		"tools/call": `"result":{"content":[{"type":"hologram"}]}`,
	}
	if era == "numbers" {
		const schema = `{"type":"object","properties":{"n":{"minimum":0.5,"maxLength":3,"default":7,"enum":[7,8]}}}`
		answers["tools/list"] = `"result":{"tools":[{"name":"count","inputSchema":` + schema + `}]}`
		answers["tools/call"] = `"result":{"content":[],"structuredContent":{"id":9007199254740993,"less":"<"}}`
	}
	if era == "new" {
		answers["initialize"] = `"error":{"code":-32601,"message":"unknown method"}`
		answers["server/discover"] = `"result":{"supportedVersions":["2026-07-28"],` + opened + `}`
	}
	for input := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		var raw json.RawMessage
		if input.Decode(&raw) != nil || json.Unmarshal(raw, &request) != nil {
			return
		}
		if era == "echoing" {
			fmt.Printf("received %s\n%s\n", raw, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`)
			if request.Method == "" {
				return // The client took the log for a request, and answered it.
			}
		}
		if answer, ok := answers[request.Method]; ok {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\r\n", request.ID, answer)
		}
		if request.Params.Name == "deaf" {
			<-time.After(time.Hour)
		}
	}
}

func fakeServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake", Version: "1"}, &sdk.ServerOptions{PageSize: 3})
	add := func(name string, answer func(context.Context, *sdk.CallToolRequest) string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(ctx, r)}}}, nil
		})
	}
	ownName := func(_ context.Context, r *sdk.CallToolRequest) string { return r.Params.Name }
	add("notes.add", ownName)
	add("notes_add", ownName)
	add("die", func(context.Context, *sdk.CallToolRequest) string {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(7)
		return ""
	})
	add("hang", func(ctx context.Context, _ *sdk.CallToolRequest) string { <-ctx.Done(); return "" })
	add("flood", func(context.Context, *sdk.CallToolRequest) string { return strings.Repeat("x", maxMessageBytes) })
	add("grow", func(context.Context, *sdk.CallToolRequest) string { add("new", ownName); return "" })
	server.AddTool(&sdk.Tool{Name: "refuse", InputSchema: object{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, fmt.Errorf("no such note")
	})
	server.AddTool(&sdk.Tool{Name: "hopeless", InputSchema: json.RawMessage(`{"type":"object","properties":{"a b":{}},"required":["a b"]}`)}, nil)
	return server
}

func fake(mode string, env ...string) config.MCPServer {
	server := config.MCPServer{Command: []string{must(os.Executable())}, Env: map[string]string{modeVariable: mode}}
	for i := 0; i < len(env); i += 2 {
		server.Env[env[i]] = env[i+1]
	}
	return server
}

type servers = map[string]config.MCPServer

type testPool struct {
	*Pool
	t *testing.T
}

func newPool(t *testing.T, s servers) testPool {
	p := NewPool(s, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, t.TempDir())
	p.limits.wait = time.Minute // A busy machine must not make a server late.
	t.Cleanup(p.Close)
	return testPool{p, t}
}

func (p testPool) call(name, args string) Result {
	p.t.Helper()
	result, err := p.Call(p.t.Context(), name, []byte(args))
	if err != nil {
		p.t.Fatalf("%s: %v; problems: %q", name, err, p.Problems())
	}
	return result
}

func (p testPool) wantFailure(name string, words ...string) {
	p.t.Helper()
	_, err := p.Call(p.t.Context(), name, nil)
	wantWords(p.t, fmt.Sprint(err), words...)
}

func (p testPool) problems() string { return strings.Join(p.Problems(), "\n") }

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in: %.2000s", word, text)
		}
	}
}

func names(tools []Tool) (all string) {
	for _, tool := range tools {
		all += tool.Name + " "
	}
	return all
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
