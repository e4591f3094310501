package mcp

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"agent-ls/internal/config"
	"agent-ls/internal/testing/testenv"
)

// These tests run @modelcontextprotocol/server-everything, the protocol's reference server.
const everything = "mcp-server-everything"

func TestEverythingOverStdio(t *testing.T) {
	testenv.Program(t, everything)
	t.Setenv("AGENT_LS_TEST_KEY", "hunter2")
	p := tryEverything(t, config.MCPServer{Command: []string{everything, "stdio"}, Env: map[string]string{"GIVEN": "to the server"}})
	if env := p.call("mcp_all_get-env", "{}").Text; !strings.Contains(env, "to the server") || strings.Contains(env, "hunter2") {
		t.Errorf("its environment is %s", env)
	}
}

func TestEverythingOverHTTP(t *testing.T) {
	free := gate(t)
	port := free.Addr().(*net.TCPAddr).Port
	_ = free.Close()
	stop := serveEverything(t, port)
	p := tryEverything(t, config.MCPServer{URL: fmt.Sprintf("http://127.0.0.1:%d/mcp", port)})
	stop()
	serveEverything(t, port)
	_, _ = p.Call(t.Context(), "mcp_all_get-tiny-image", nil) // This call finds that the session is gone.
	wantWords(t, p.call("mcp_all_echo", `{"message":"again"}`).Text, "Echo: again")
}

func serveEverything(t *testing.T, port int) (stop func()) {
	server := exec.Command(testenv.Program(t, everything), "streamableHttp")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), fmt.Sprint("PORT=", port)}
	log := bufio.NewReader(must(server.StderrPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() { _ = server.Process.Kill(); _ = server.Wait() }
	t.Cleanup(stop)
	for line := ""; !strings.Contains(line, "listening"); {
		line = must(log.ReadString('\n'))
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return stop
}

func tryEverything(t *testing.T, server config.MCPServer) testPool {
	p := newPool(t, servers{"all": server})
	tools := p.Tools(t.Context())
	if len(tools) < 10 {
		t.Fatalf("got %s; %s", names(tools), p.problems())
	}
	for _, tool := range tools {
		wantPortable(t, tool.Schema)
		if tool.Title == "" || tool.Description == "" || tool.Server != "all" {
			t.Errorf("got %+v", tool)
		}
	}
	wantWords(t, p.call("mcp_all_echo", `{"message":"héllo\n世界"}`).Text, "héllo\n世界")
	wantWords(t, p.call("mcp_all_get-sum", `{"a":2,"b":40}`).Text, "42")
	wantWords(t, p.call("mcp_all_get-structured-content", `{"location":"Chicago"}`).Text, "temperature")
	wantWords(t, p.call("mcp_all_get-resource-links", `{"count":2}`).Text, "[Resource demo://")
	wantWords(t, p.call("mcp_all_get-resource-reference", `{}`).Text, "[Resource demo://")
	wantWords(t, p.call("mcp_all_echo", `{"message":"`+strings.Repeat("é", MaxTextBytes)+`"}`).Text, "[Cut after")
	if got := p.call("mcp_all_get-tiny-image", ""); len(got.Images) != 1 || got.Images[0].MediaType != "image/png" || !strings.HasPrefix(got.Images[0].Data, "iVBOR") {
		t.Errorf("got %+v", got)
	}
	if got := p.call("mcp_all_get-sum", `{"a":"two"}`); !got.IsError || got.Text == "" {
		t.Errorf("got %+v", got)
	}
	wantWords(t, fmt.Sprint(p.Instructions()), "{all # Everything Server")
	wantWords(t, must(p.ExpandPrompt(t.Context(), "all:args-prompt", `"San Jose" state=CA`)).Text, "San Jose, CA")
	wantWords(t, must(p.ExpandPrompt(t.Context(), "resource-prompt", "Text 2")).Text, "[Resource demo://")
	for _, resource := range p.Resources(t.Context(), "") {
		uri := strings.ReplaceAll(resource.URI, "{resourceId}", "3")
		if got := must(p.ReadResource(t.Context(), "all", uri)); got.Text == "" || strings.Contains(got.Text, "was left out") {
			t.Errorf("%s holds %+v", uri, got)
		}
	}
	wantWords(t, fmt.Sprint(p.Resources(t.Context(), "all")), "architecture.md", "{resourceId}")
	if got := p.problems(); got != "" {
		t.Error(got)
	}
	return p
}
