package lsp_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/agent-ls")
	list.Dir = testenv.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	// Each of these is used only by the packages beside it.
	users := map[string][]string{
		"agent-ls/lsp":                      {"cmd/agent-ls"},
		"agent-ls/agent":                    {"lsp"},
		"agent-ls/tools":                    {"lsp", "agent"},
		"agent-ls/internal/workspace":       {"lsp", "agent", "tools", "internal/store/journal"},
		"agent-ls/internal/llm/anthropic":   {"internal/llm/models"},
		"agent-ls/internal/llm/openaichat":  {"internal/llm/models"},
		"agent-ls/internal/llm/responses":   {"internal/llm/models"},
		"agent-ls/internal/testing/llmtest": {},
		"go.lsp.dev/protocol":               {"lsp", "internal/rpc", "internal/terminal"},
		"go.lsp.dev/jsonrpc2":               {"lsp", "internal/rpc", "internal/terminal"},
	}
	checked := 0
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		user, isOurs := strings.CutPrefix(paths[0], "agent-ls/")
		for _, imported := range paths[1:] {
			if allowed, limited := users[imported]; limited && isOurs {
				if checked++; !slices.Contains(allowed, user) {
					t.Errorf("%s must not import %s", user, imported)
				}
			}
		}
	}
	if checked == 0 {
		t.Fatalf("no import was recognised in:\n%s", output)
	}
}
