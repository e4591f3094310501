package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

const (
	addAndSub = "def add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a - b\n"
	mul       = "def mul(a, b):\n    return a * b\n"
)

// readsAndCalls has the model read a file and then make a call, and returns what it is told of that call.
func (w withModel) readsAndCalls(path, tool string, arguments any) llm.Result {
	w.model.Script(llmtest.Calls("file_read", args{"path": path}), llmtest.Calls(tool, arguments), llmtest.Says("Done."))
	w.Ask("go")
	results := w.lastRequest().Results()
	return results[len(results)-1]
}

func TestTheModelCannotOverwriteWhatItHasNotRead(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"calc.py": addAndSub, "b.py": "b\n", "empty.py": "\n"}})
	ed.OpenText("unsaved.py", "typed\n")
	write := args{"path": "calc.py", "content": mul}
	for _, c := range []call{
		{"file_write", write},
		{"file_write", args{"path": "unsaved.py", "content": mul}},
		{"apply_patch", patchOf("*** Add File: calc.py\n+x\n")},
		{"apply_patch", patchOf("*** Update File: b.py\n*** Move to: calc.py\n-b\n+x\n")},
		{"file_move", args{"from": "b.py", "to": "calc.py"}},
	} {
		wantIn(t, ed.modelCalls(c.tool, c.arguments).Text, "already exists")
	}
	ed.model.Script(llmtest.Calls("file_read", args{"path": "calc.py"}).Calls("file_write", write), llmtest.Says("Done."))
	first := ed.Ask("go")
	wantFailure(t, first.Results()[1], agentproto.CodeConflict, "before you saw")
	ed.WantDisk("calc.py", addAndSub)
	ed.WantBuffer("unsaved.py", "typed\n")

	ed.model.Script(llmtest.Calls("file_write", write), llmtest.Says("Done."))
	wantEqual(t, first.Then("go on").Results()[0].Message, "Replaced calc.py")
	wantEqual(t, ed.modelCalls("file_write", args{"path": "empty.py", "content": mul}).Text, "Replaced empty.py")
	wantOK(t, ed.Tool("file_write", args{"path": "b.py", "content": mul}))
}

func TestAPlaceholderNeverReplacesCode(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"calc.py": addAndSub, "a.ipynb": salesNotebook}})
	for _, remark := range []string{
		"// ... rest of code unchanged ...", "# ... existing code ...", "/* The rest of the file remains the same */", "# …",
		"<!-- other sections unchanged -->", "{/* ... */}", "-- (previous functions omitted for brevity)", "# Rest of the code",
		"... remaining methods ...", "[rest of the document unchanged]", "The rest is unchanged.", "# same as before",
		"// ... (keep add and sub as they are)", "# Existing functions go here", "def add(a, b): ...  # unchanged",
	} {
		wantIn(t, ed.readsAndCalls("calc.py", "file_write", args{"path": "calc.py", "content": remark + "\n\n" + mul}).Text, "would be lost")
		wantIn(t, ed.modelCalls("file_edit", swap("calc.py", addAndSub, remark+"\n")).Text, "would be lost")
	}
	wantIn(t, ed.modelCalls("file_edit", swap("calc.py", addAndSub, "# add and sub stay unchanged\n")).Text, "would be lost")
	wantIn(t, ed.modelCalls("apply_patch", patchOf("*** Update File: calc.py\n-    return a - b\n+    # ... existing code ...\n")).Text, "would be lost")
	wantIn(t, ed.modelCalls("file_edit", swap("a.ipynb", "total = 42", "# ... rest of the cell ...")).Text, "would be lost")
	ed.model.Script(llmtest.Calls("file_edit", swap("calc.py", addAndSub, "// ... rest ...\n")), llmtest.Says("Done."))
	wantIn(t, ed.Ask("go").Results()[0].Summary, "a placeholder would replace real lines")
	ed.WantDisk("calc.py", addAndSub)
	wantOK(t, ed.Tool("file_edit", swap("calc.py", addAndSub, "# ... rest of code unchanged ...\n")))
}

func TestWhatOnlyResemblesAPlaceholderIsWritten(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{})
	const remark = "# ... existing code ...\n"
	for _, c := range [][2]string{
		{addAndSub, ""}, {addAndSub, addAndSub + remark}, {remark + addAndSub, mul + remark}, {addAndSub, "# add and sub moved to ops.py\n"},
		{addAndSub, "def add(a, b): ...\n"}, {addAndSub, "f(\n  ...rest\n)\n"}, {addAndSub, "# Return the input unchanged\nreturn x\n"},
		{addAndSub, "# Wait for the other threads...\njoin()\n"}, {addAndSub, "print(\"a # ... rest of code ...\")\n"},
		{addAndSub, "# Other functions\n" + mul}, {addAndSub, "# Skip the rest of the line\nskip()\n"},
	} {
		ed.WriteDisk("a.py", c[0])
		wantEqual(t, ed.modelCalls("file_edit", swap("a.py", c[0], c[1])).Text, "Edited a.py (1 replacement)")
		ed.WantDisk("a.py", c[1])
	}
}

func TestAFileKeepsItsOwnQuotes(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{})
	for _, c := range []struct{ file, old, replacement, want string }{
		{"Don’t stop\n", "Don't stop", "Don't go", "Don’t go\n"},
		{
			"é’\r\nA “big” one – 5\u00a0kg.\r\nz\r\n", "A \"big\" one - 5 kg.\nz", "The \"small\" one - 6 kg!\nz",
			"é’\r\nThe “small” one – 6\u00a0kg!\r\nz\r\n",
		},
		{"say(\"hi\")\n", "say(“hi”)", "shout(“ho”);", "shout(\"ho\");\n"},
		{"\tif a {\n\t\tf('It’s')\n", "if a {\n\tf('It's')", "if b {\n\tg('It's')", "\tif b {\n\t\tg('It’s')\n"},
		{"Don’t\nDon't\n", "Don't", "Do", "Don’t\nDo\n"},
		{"Don’t\n", "Don’t", "Don't", "Don't\n"},
		{"Don’t\nDon‘t\n", "Don't", "Do", "Don’t\nDon‘t\n"},
	} {
		ed.WriteDisk("a", c.file)
		wantEqual(t, strings.Contains(ed.modelCalls("file_edit", swap("a", c.old, c.replacement)).Text, "matches 2 times"), c.file == c.want)
		ed.WantDisk("a", c.want)
	}
	ed.WriteDisk("a", "Don’t stop\n")
	ed.modelCalls("apply_patch", patchOf("*** Update File: a\n-Don't stop\n+Don't go\n"))
	ed.modelCalls("file_edit", swap("a", "Don't go", "Won't go", "go", "run", "n't run", "n't walk"))
	ed.WantDisk("a", "Won’t walk\n")
}

func TestLineNumbersAreNamedAndNeverWritten(t *testing.T) {
	t.Parallel()
	const content = "low = 1\nhigh = 2\n"
	ed := startWithModel(t, lsptest.Config{Files: files{"a": content}})
	for _, prefix := range []string{"1: ", "1\t", "     1\t", "1→", "1 | ", "a:1:"} {
		wantIn(t, ed.modelCalls("file_edit", swap("a", prefix+"low = 1", prefix+"low = 0")).Text, "line numbers")
		wantIn(t, ed.modelCalls("apply_patch", patchOf("*** Update File: a\n-"+prefix+"low = 1\n+low = 0\n")).Text, "line numbers")
	}
	wantIn(t, ed.readsAndCalls("a", "file_write", args{"path": "a", "content": "1\tlow = 0\n2\thigh = 2\n"}).Text, "line number")
	ed.WantDisk("a", content)
}

func TestAnEditThatCannotHelpSaysWhy(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"calc.py": "def double(x):\n    return x + 2\n"}})
	same := ed.modelCalls("file_edit", swap("calc.py", "def double(x):", "def double(x):"))
	wantIn(t, same.Text, "was not changed")
	wantNotIn(t, same.Text, "line ends")
	wantIn(t, ed.modelCalls("file_edit", swap("calc.py", "(x):\n", "(x):\r\n")).Text, "line ends")
	wantIn(t, ed.modelCalls("apply_patch", patchOf("*** Update File: calc.py\n-def double(x):\n+def double(x):\n")).Text, "changes nothing")
	wantIn(t, ed.modelCalls("file_edit", swap("calc.py", "double(2)", "4")).Text, "1: def double(x):\n2:     return x + 2")
}

func TestANameWithAnotherKindOfSpaceIsFoundOrNamed(t *testing.T) {
	t.Parallel()
	const name, plain = "Ann’s/at 9.41\u202fAM.txt", "Ann's/at 9.41 AM.txt"
	ed := startWith(t, lsptest.Config{
		Files:    files{name: "one\n", "a\u00a0b": "1", "a\u202fb": "2", "no\u202fread": "x"},
		Settings: args{"approval": args{"deny": []string{"file_read:no\u202fread"}}},
	})
	wantData(t, ed.Tool("file_read", args{"path": plain}), args{"path": name})
	wantOK(t, ed.Tool("file_edit", swap(plain, "one", "two")))
	wantFailure(t, ed.Tool("file_delete", args{"path": plain}), agentproto.CodeNotFound, `9.41\u202fAM`)
	wantFailure(t, ed.Tool("file_read", args{"path": "a b"}), agentproto.CodeNotFound)
	wantFailure(t, ed.Tool("file_read", args{"path": "no read"}), agentproto.CodeDenied)
	wantOK(t, ed.Tool("file_move", args{"from": name, "to": plain}))
	ed.WantDisk(plain, "two\n")
}

func TestAQuoteInACellLeavesTheNotebookValid(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{Files: files{"a.ipynb": salesNotebook}})
	ed.modelCalls("file_edit", swap("a.ipynb", "total = 42", `total = "42"`))
	wantIn(t, ed.Disk("a.ipynb"), `total = \"42\"`)
}

func TestAPlainClientGetsChanges(t *testing.T) {
	t.Parallel()
	for want, capability := range map[string]any{"changes": nil, "documentChanges": args{"resourceOperations": []string{"rename"}}} {
		ed := startWith(t, lsptest.Config{Files: files{"a": "one\ntwo\n"}, Initialize: func(params args) {
			params["capabilities"].(args)["workspace"] = args{"applyEdit": true, "workspaceEdit": capability}
		}})
		ed.Open("a")
		wantOK(t, ed.Tool("file_edit", swap("a", "one", "1", "two", "2")))
		ed.WantBuffer("a", "1\n2\n")
		sent := lsptest.All[struct{ Edit args }](ed, "workspace/applyEdit")[0].Edit
		wantEqual(t, len(sent) == 1 && strings.HasPrefix(fmt.Sprint(sent), "map["+want+":"), true)
	}
}
