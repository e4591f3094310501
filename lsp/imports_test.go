package lsp_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/testing/testenv"
)

// layers runs from the outside in. A package may import those of its own folder, and those of any later layer.
var layers = [][]string{
	{"cmd"},
	{"lsp", "internal/acp", "internal/terminal"},
	{"internal/chatfile"},
	{"internal/session"},
	{"agent"},
	{"tools", "internal/prompt", "internal/hook", "internal/complete"},
	{"internal/dependencies", "internal/notebook", "internal/picture", "internal/web", "internal/policy", "internal/language", "internal/mcp"},
	{"internal/shell"},
	{"internal/store"},
	{"internal/workspace", "internal/llm"},
	{"internal/agentproto", "internal/config", "internal/rpc"},
	{"internal/text", "internal/json"},
}

// onlyFor names the packages that fewer may import than the layers allow.
var onlyFor = map[string][]string{
	"agent":                      {"internal/session"},
	"tools":                      {"agent", "internal/session"},
	"internal/workspace/mirror":  {"lsp", "internal/chatfile"},
	"internal/workspace/fetched": {"internal/acp"},
	"internal/llm/anthropic":     {"internal/llm/models"},
	"internal/llm/openaichat":    {"internal/llm/models"},
	"internal/llm/fim":           {"internal/llm/models", "internal/complete"},
	"internal/llm/responses":     {"internal/llm/models"},
	"go.lsp.dev/protocol":        {"lsp", "internal/rpc", "internal/terminal"},
	"go.lsp.dev/jsonrpc2":        {"lsp", "internal/acp", "internal/rpc", "internal/terminal"},
}

func placeOf(t *testing.T, pkg string) (layer int, folder string) {
	for layer, folders := range layers {
		for _, folder := range folders {
			if pkg == folder || strings.HasPrefix(pkg, folder+"/") {
				return layer, folder
			}
		}
	}
	t.Fatalf("%s is in the binary, but in no layer", pkg)
	return 0, ""
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/agent-ls")
	list.Dir = testenv.Root()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		user, isOurs := strings.CutPrefix(paths[0], "agent-ls/")
		if !isOurs {
			continue
		}
		userLayer, userFolder := placeOf(t, user)
		for _, path := range paths[1:] {
			imported, isOurs := strings.CutPrefix(path, "agent-ls/")
			if allowed, limited := onlyFor[imported]; limited && !slices.Contains(allowed, user) {
				t.Errorf("%s must not import %s, which is only for %v", user, imported, allowed)
			}
			if !isOurs {
				continue
			}
			checked++
			if layer, folder := placeOf(t, imported); folder != userFolder && layer <= userLayer {
				t.Errorf("%s must not import %s, which is not in a later layer", user, imported)
			}
		}
	}
	if checked == 0 {
		t.Fatalf("no import was recognised in:\n%s", output)
	}
}
