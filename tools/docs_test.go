package tools_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
	"agent-ls/internal/workspace"
)

func readManual(t *testing.T) string {
	raw, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "tools.md"))
	check(t, err)
	return strings.ReplaceAll(string(raw), "\r\n", "\n")
}

type schema struct {
	Properties map[string]schema
	Required   []string
	Items      *schema
	Default    any
}

// describe lists the arguments as the manual does, in the order of the schema's text.
func (s schema) describe(source string) string {
	names := slices.SortedFunc(maps.Keys(s.Properties), func(a, b string) int {
		return strings.Index(source, `"`+a+`":{`) - strings.Index(source, `"`+b+`":{`)
	})
	for i, name := range names {
		property := s.Properties[name]
		if names[i] = "`" + name + "`"; slices.Contains(s.Required, name) {
			names[i] = "**" + names[i] + "**"
		}
		if property.Default != nil {
			names[i] += fmt.Sprintf(" = `%v`", property.Default)
		} else if property.Items != nil {
			names[i] += " (" + property.Items.describe(source) + ")"
		}
	}
	return strings.Join(names, ", ")
}

func TestManualHasEachToolsArgumentsAndRisk(t *testing.T) {
	t.Parallel()
	manual, table := readManual(t), "| Tool | Risk | Arguments |\n|---|---|---|\n"
	all := listTools(start(t, nil))
	for _, tool := range all {
		var arguments schema
		check(t, json.Unmarshal(tool.InputSchema, &arguments))
		table += fmt.Sprintf("| `%s` | %s | %s |\n", tool.Name, tool.Risk, arguments.describe(string(tool.InputSchema)))
	}
	wantIn(t, manual, table+"\n")
	wantEqual(t, strings.Count(manual, "\n### "), len(all))
	wantIn(t, manual, "Protected: `"+strings.Join(workspace.ProtectedNames, "`, `")+"`, `*"+workspace.ChatSuffix+"`")
}

func TestManualHasEachToolsData(t *testing.T) {
	t.Parallel()
	needUnix(t)
	manual := readManual(t)
	ed := startWith(t, lsptest.Config{Flags: withLanguage})
	answers(ed, agentproto.MethodDiagnostics, args{"items": []args{}})
	answers(ed, agentproto.MethodLookup, args{"changes": args{ed.URI("a"): []args{{"newText": "_"}}}})
	for _, c := range []call{
		{"file_write", args{"path": "a", "content": "x"}}, {"file_read", args{"path": "a"}}, {"file_edit", swap("a", "x", "y")},
		{"code_diagnostics", nil}, {"code_lookup", args{"kind": "hover", "path": "a", "line": 1, "symbol": "y"}},
		{"code_rename", args{"path": "a", "line": 1, "symbol": "y", "new_name": "_y"}},
		{"file_search", args{"pattern": "y"}}, {"file_find", args{"glob": "*"}}, {"file_move", args{"from": "a", "to": "b"}},
		{"file_delete", args{"path": "b"}}, {"directory_create", args{"path": "d"}}, {"directory_list", nil},
		{"directory_delete", args{"path": "d"}}, {"shell_run", run("true")},
		{"apply_patch", patchOf(addsNew)}, {"web_fetch", args{"url": serve(t, page("text/plain", "")).url}},
	} {
		_, section, _ := strings.Cut(manual, "### `"+c.tool+"`")
		_, line, _ := strings.Cut(section, "\nData: `")
		line, _, _ = strings.Cut(line, "`.\n")
		documented := slices.Sorted(strings.SplitSeq(line, "`, `"))
		wantEqual(t, c.tool+asJSON(documented), c.tool+asJSON(slices.Sorted(maps.Keys(wantOK(t, ed.Tool(c.tool, c.arguments)).Data))))
	}
}
