package tools_test

import (
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

func TestEveryFaultIsListed(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "a\n"})
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"file_read", nil, "path REQUIRED"},
		{"file_read", args{"path": "  "}, "path REQUIRED"},
		{"file_read", args{"path": nil, "offset": "twelve", "limit": 0}, "path REQUIRED, offset INVALID_TYPE, limit INVALID_RANGE"},
		{"file_read", args{"path": 7, "offset": 1.5, "limit": true}, "path INVALID_TYPE, offset INVALID_TYPE, limit INVALID_TYPE"},
		{"file_read", args{"file_path": "a.txt"}, "path REQUIRED, file_path INVALID_VALUE"},
		{"file_read", args{"path": "a.txt", "offset": 3}, "offset INVALID_RANGE"},
		{"file_read", []string{"a.txt"}, "arguments INVALID_TYPE"},
		{"file_write", args{"path": "a.txt"}, "content REQUIRED"},
		{"file_write", args{"path": "a.txt", "content": nil}, "content REQUIRED"},
		{"file_write", args{"path": "a.txt", "content": args{}}, "content INVALID_TYPE"},
		{"file_write", args{"path": "new/", "content": ""}, "path INVALID_VALUE"},
		{"file_write", `{"path":"a.txt","content":"half`, "arguments INVALID_TYPE"},
		{"file_edit", args{"path": "a.txt", "edits": []args{}}, "edits INVALID_VALUE"},
		{"file_edit", args{"path": "a.txt", "edits": []any{args{"old_text": "a", "replace_all": "yes"}, 4}},
			"edits[0].new_text REQUIRED, edits[0].replace_all INVALID_TYPE, edits[1] INVALID_TYPE"},
		{"file_edit", args{"path": "a.txt", "old_text": "a"}, "edits REQUIRED, old_text INVALID_VALUE"},
		{"file_edit", swap("a.txt", "", "x"), "edits[0].old_text INVALID_VALUE"},
		{"file_search", args{"pattern": ""}, "pattern REQUIRED"},
		{"file_search", args{"pattern": "a", "context": 11, "offset": -1}, "context INVALID_RANGE, offset INVALID_RANGE"},
		{"file_search", args{"pattern": "a("}, "pattern INVALID_VALUE"},
		{"file_find", args{"glob": "[a"}, "glob INVALID_VALUE"},
		{"file_move", args{}, "from REQUIRED, to REQUIRED"},
		{"file_move", args{"from": "a.txt", "to": "new/"}, "to INVALID_VALUE"},
		{"directory_list", args{"max_depth": 0, "sort_by": "colour"}, "max_depth INVALID_RANGE, sort_by INVALID_VALUE"},
		{"directory_list", args{"max_depth": 11}, "max_depth INVALID_RANGE"},
		{"directory_delete", args{"path": ""}, "path REQUIRED"},
		{"shell_run", args{"command": " ", "timeout": 0}, "command REQUIRED, timeout INVALID_RANGE"},
	} {
		result := ed.Tool(c.tool, c.arguments)
		wantFailure(t, result, agentproto.CodeInvalidArguments)
		var got []string
		for _, fault := range result.Errors {
			got = append(got, fault.Parameter+" "+fault.Code)
			wantIn(t, result.Message, fault.Message)
		}
		wantEqual(t, strings.Join(got, ", "), c.want)
	}
	wantIn(t, ed.Tool("file_read", args{"path": "a.txt", "offset": "twelve"}).Message, "offset", "integer")
	wantIn(t, ed.Tool("file_read", args{"path": "a.txt", "lines": 3}).Message, "path, offset, limit")
	wantEqual(t, len(ed.Questions()), 0)
	ed.WantDisk("a.txt", "a\n")
}

func TestLooseTypesAreAccepted(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": "1\n2\n3\n", "d/e/f.txt": "x x"})
	for _, arguments := range []any{
		args{"path": "a.txt", "offset": "3"}, args{"path": "a.txt", "offset": 3, "limit": nil},
		args{"path": "a.txt", "offset": 3, "limit": ""}, `{"path": "a.txt", "offset": 3.0, "limit": 1e99}`,
	} {
		wantEqual(t, wantOK(t, ed.Tool("file_read", arguments)).Content, "3\n")
	}
	wantIn(t, ed.Tool("directory_list", args{"path": "", "recursive": "true", "sort_by": "NAME"}).Content, "d/e/f.txt")
	wantOK(t, ed.Tool("file_edit", args{"path": "d/e/f.txt", "edits": `[{"old_text":"x","new_text":"y","replace_all":"True"}]`}))
	wantOK(t, ed.Tool("file_edit", args{"path": "d/e/f.txt", "edits": args{"old_text": "y ", "new_text": ""}}))
	ed.WantDisk("d/e/f.txt", "y")
	wantOK(t, ed.Tool("file_write", args{"path": "a.txt", "content": ""}))
	ed.WantDisk("a.txt", "")
}

func TestOtherSpellingsOfNames(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a.txt": ""})
	for _, name := range []string{"directory_list", "directory.list", "directory-list", "file.list"} {
		wantEqual(t, ed.Tool(name, nil).Content, "📄 a.txt")
	}
	wantFailure(t, ed.Tool("read_file", nil), agentproto.CodeFailed, `"read_file"`, "file_read")
}

func TestAvailability(t *testing.T) {
	t.Parallel()
	const builtIn = "file_read file_write file_edit apply_patch file_search file_find file_move file_delete directory_list directory_create directory_delete shell_run shell_job web_fetch"
	for want, config := range map[string]lsptest.Config{
		"file_read file_edit apply_patch":    {NoWorkspace: true, Flags: agentproto.ClientFlags{Diagnostics: true, Lookup: true}},
		builtIn:                              {},
		builtIn + " code_diagnostics":        {Flags: agentproto.ClientFlags{Diagnostics: true}},
		builtIn + " code_lookup code_rename": {Flags: agentproto.ClientFlags{Lookup: true}},
	} {
		ed := startWith(t, config)
		var available []string
		for _, tool := range listTools(ed) {
			if tool.Title == "" || tool.Description == "" || len(tool.Tags) == 0 {
				t.Errorf("%s is not fully described: %+v", tool.Name, tool)
			}
			wantEqual(t, tool.Category == "filesystem", tool.Name == "apply_patch" || strings.HasPrefix(tool.Name, "file_") || strings.HasPrefix(tool.Name, "directory_"))
			if tool.Available {
				available = append(available, tool.Name)
			} else {
				wantFailure(t, ed.Tool(tool.Name, nil), agentproto.CodeFailed, "needs")
			}
		}
		wantEqual(t, strings.Join(available, " "), want)
	}
}
