package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

// llamaSlot is what llama-server says about its last request.
type llamaSlot struct {
	IsProcessing bool `json:"is_processing"`
	Prompt       string
	Generated    string
}

func llamaSlotAt(t *testing.T, address string) llamaSlot {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/slots", nil)
	request.Header.Set("Authorization", "Bearer "+llmtest.Key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var slots []llamaSlot
	if body, _ := io.ReadAll(response.Body); json.Unmarshal(body, &slots) != nil || len(slots) != 1 {
		t.Fatalf("/slots answered %s", body)
	}
	return slots[0]
}

// The model was not trained to fill in the middle, so this checks the format, not the suggestions.
func TestLlamaServerFillsInTheMiddle(t *testing.T) {
	t.Setenv("LLAMA_SERVER_SLOTS_DEBUG", "1") // With this, /slots has the prompt.
	address := startLlama(t)
	// /slots has the text only of a request that ran to its end, which one token ensures.
	settings := object{
		"completion": object{"model": "llama.cpp/smollm2", "max_tokens": 1},
		"providers":  object{"llama.cpp": object{"base_url": address, "api_key": llmtest.Key, "idle_timeout": "5m"}},
	}
	ed := lsptest.Start(t, lsptest.Config{Settings: settings})
	if check := lsptest.Must[agentproto.CompletionCheck](ed, agentproto.MethodCheckCompletion, nil); check.Problem != "" {
		t.Fatal(check.Problem)
	}
	ed.OpenText("other.py", "def helper(): pass\n")
	ed.OpenText("a.py", "import os\r\nprint(\"😀\", )\r\nend = 1\r\n")
	place := object{"textDocument": object{"uri": ed.URI("a.py")}, "position": text.Position{Line: 1, Character: 12}}
	list := lsptest.Must[struct{ Items []struct{ InsertText string } }](ed, "textDocument/inlineCompletion", place)

	var slot llamaSlot
	if !within(lsptest.Patience, func() bool { slot = llamaSlotAt(t, address); return !slot.IsProcessing }) {
		t.Fatal("the server is still working on the request")
	}
	lsptest.WantIn(t, slot.Prompt, "def helper(): pass\n", "<jupyter_start>import os\nprint(\"😀\", <jupyter_text>)\nend = 1\n<jupyter_code>")
	if len(list.Items) != 1 || !strings.HasPrefix(slot.Generated, list.Items[0].InsertText) {
		t.Errorf("the model wrote %q, and the editor got %+v", slot.Generated, list)
	}

	settings["providers"].(object)["llama.cpp"].(object)["api_key"] = "a-wrong-key"
	ed.Notify("workspace/didChangeConfiguration", object{"settings": object{"agent-ls": settings}})
	lsptest.Must[any](ed, "textDocument/inlineCompletion", place)
	ed.AwaitMessage("refused the key")
}
