package limits

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func (s server) configure(settings args) {
	s.Notify("workspace/didChangeConfiguration", args{"settings": args{"agent-ls": settings}})
}

func (s server) listen(handle http.HandlerFunc) (url string) {
	listener := httptest.NewServer(handle)
	s.t.Cleanup(listener.Close)
	return listener.URL
}

// mcpSays calls the first tool of an MCP server whose every result is content.
func (s server) mcpSays(tools int, choice string, content ...args) string {
	var listed []args
	for i := range tools {
		listed = append(listed, args{"name": fmt.Sprint("t", i), "inputSchema": args{"type": "object", "properties": args{"a": args{"enum": []string{choice}}}}})
	}
	url := s.listen(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		} else if request.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		response := args{"jsonrpc": "2.0", "id": request.ID}
		switch request.Method {
		case "initialize":
			response["result"] = args{"protocolVersion": "2025-06-18", "capabilities": args{"tools": args{}}, "serverInfo": args{"name": "s", "version": "1"}}
		case "tools/list":
			response["result"] = args{"tools": listed}
		case "tools/call":
			response["result"] = args{"content": content}
		default:
			response["error"] = args{"code": -32601, "message": "Unknown method"}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(response)
	})
	s.configure(args{"mcp": args{"s": args{"url": url}}})
	defer s.configure(args{})
	said := s.says("mcp_s_t0", args{})
	return fmt.Sprint(lsptest.Must[agentproto.Status](s.Editor, agentproto.MethodStatus, nil).Problems, said)
}

func image(size int) args {
	const png = "iVBORw0KGgoA"
	return args{"type": "image", "mimeType": "image/png", "data": png + xs((size+3)/4*4-len(png))}
}

var ofOtherPrograms = []excess{
	{"MCP message", 32 * MiB, 512 * MiB, "limit of 32 MiB", func(s server, n int) string { return s.mcpSays(1, "", args{"type": "text", "text": xs(n)}) }},
	{"MCP text", 100 * KiB, 30 * MiB, "Cut after 102400", func(s server, n int) string { return s.mcpSays(1, "", args{"type": "text", "text": xs(n)}) }},
	{"MCP images", 8, 10_000, "at most 8", func(s server, n int) string { return s.mcpSays(1, "", slices.Repeat([]args{image(100)}, n)...) }},
	{"MCP image", 5 * MiB, 30 * MiB, "5 MiB", func(s server, n int) string { return s.mcpSays(1, "", image(n)) }},
	{"MCP tools", 500, 20_000, "the first 500", func(s server, n int) string { return s.mcpSays(n, "") }},
	{"MCP schema", 64 * KiB, 30 * MiB, "limit of 65536", func(s server, n int) string { return s.mcpSays(1, xs(n)) }},
	{"listing of models", 32 * MiB, 512 * MiB, "limit of 32 MiB", func(s server, n int) string {
		url := s.listen(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, xs(n)) })
		// An Ollama on this machine must not be asked.
		s.configure(args{"providers": args{"large": args{"base_url": url}, "ollama": args{"base_url": s.model.URL}}})
		return fmt.Sprint(lsptest.Must[agentproto.ListModelsResult](s.Editor, agentproto.MethodListModels, nil).Problems)
	}},
	{"key command", 64 * KiB, 8192 * MiB, "limit of 64 KiB", func(s server, n int) string {
		command := []string{"sh", "-c", fmt.Sprintf("yes | head -c %d; exit 1", n)}
		s.configure(args{"providers": args{"keyed": args{"api": llmtest.Chat, "base_url": s.model.URL, "api_key_command": command}}})
		return s.chats(agentproto.ChatParams{Message: "Go.", Model: "keyed/scripted"})
	}},
}
