package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// withServer lets agent-ls start language servers in a project of these files, and needs that one to be installed.
func (u *user) withServer(program string, files map[string]string) {
	testenv.Program(u, program)
	u.env = append(u.env, testenv.LanguageServers)
	for name, content := range files {
		u.write(filepath.Join(u.project, name), content)
	}
}

func (u *user) wantInFile(name string, parts ...string) {
	u.Helper()
	content, err := os.ReadFile(filepath.Join(u.project, name))
	u.must(err)
	wantParts(u.T, string(content), parts...)
}

// toolResults returns what the model was told of each call.
func (u *user) toolResults() (texts []string) {
	for _, request := range u.model.Requests()[1:] {
		results := request.Results()
		texts = append(texts, results[len(results)-1].Text)
	}
	return texts
}

func editOf(path, from, to string) llmtest.Step {
	return llmtest.Calls("file_edit", object{"path": path, "edits": []object{{"old_text": from, "new_text": to}}})
}

func TestRunChecksAndRenamesInAGoModule(t *testing.T) {
	u := newUser(t,
		llmtest.Calls("code_lookup", object{"kind": "references", "path": "price/price.go", "line": 3, "symbol": "Total"}),
		editOf("price/price.go", "a, b int", "a, b, c int"), editOf("price/price.go", "a, b, c int", "a, b int"),
		llmtest.Calls("code_rename", object{"path": "price/price.go", "line": 3, "symbol": "Total", "new_name": "Sum"}),
		llmtest.Calls("file_delete", object{"path": "price/tax.go"}), llmtest.Says("Done."))
	u.withServer("gopls", map[string]string{
		"go.mod":         "module shop\n\ngo 1.21\n",
		"price/price.go": "package price\n\nfunc Total(a, b int) int { return a + b }\n",
		"price/tax.go":   "package price\r\n\r\nvar Tax = Total(1, 2)\r\n",
		"main.go":        "package main\n\nimport \"shop/price\"\n\nfunc main() { println(\"é😀\", price.Total(1, 2), price.Tax) }\n",
		"old/old.go":     "package old\n\nvar _ int = \"broken before\"\n",
	})
	u.run(0, "run", "--yes", "go")
	results := u.toolResults()
	wantParts(t, results[0], "main.go:5:", "price/tax.go:3:")
	wantParts(t, results[1], "This change introduced errors:", "main.go:5: error: not enough arguments")
	if all := results[1] + results[2] + results[3]; strings.Contains(all, "old.go") || strings.Contains(results[2]+results[3], "error") {
		t.Errorf("an old or a mended error is reported:\n%s", all)
	}
	wantParts(t, results[3], "price/tax.go")
	u.wantInFile("price/price.go", "func Sum(")
	u.wantInFile("main.go", "\"é😀\", price.Sum(1, 2)")
	wantParts(t, results[4], "main.go:5: error: undefined: price.Tax")
}

func TestRunChecksAndRenamesInATypeScriptProject(t *testing.T) {
	u := newUser(t,
		llmtest.Calls("code_lookup", object{"kind": "symbols", "symbol": "total"}),
		editOf("src/lib/price.ts", "b: number", "b: number, c: number"), editOf("src/lib/price.ts", ", c: number", ""),
		// The rename starts at a use, and must pass an import and an export to reach the others.
		llmtest.Calls("code_rename", object{"path": "src/cart.ts", "line": 2, "symbol": "total", "new_name": "sum"}), llmtest.Says("Done."))
	u.withServer("typescript-language-server", map[string]string{
		"tsconfig.json":    `{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}`,
		"src/lib/price.ts": "export function total(a: number, b: number) { return a + b; }\n",
		"src/lib/index.ts": "\uFEFFexport { total } from './price';\r\n",
		"src/cart.ts":      "import { total } from './lib';\nexport const cart = ['é😀', total(1, 2)];\n",
		"src/api.ts":       "import { total } from './lib/price';\nexport const api = { total };\n",
	})
	u.run(0, "run", "--yes", "go")
	results := u.toolResults()
	wantParts(t, results[0], "src/lib/price.ts:1:function total")
	wantParts(t, results[1], "This change introduced errors:", "src/cart.ts:2: error: Expected 3 arguments")
	if rest := results[2] + results[3]; strings.Contains(rest, "error") || strings.Contains(rest, "unchecked") {
		t.Errorf("the project is sound again, but the model is told:\n%s", rest)
	}
	u.wantInFile("src/lib/price.ts", "function sum(")
	u.wantInFile("src/lib/index.ts", "\uFEFFexport { sum } from './price';\r\n")
	u.wantInFile("src/cart.ts", "import { sum } from", "'é😀', sum(1, 2)")
	u.wantInFile("src/api.ts", "import { sum } from", "{ total: sum }")
}

func TestDoctorListsLanguageServersAndStartsNone(t *testing.T) {
	u := newUser(t, llmtest.Says("Hello."))
	u.withServer("gopls", nil)
	u.settings("language_servers.typescript-language-server.enabled = false\nlanguage_servers.golps.enabled = false\n" +
		"language_servers.ruby = { command = ['no-such-server'], extensions = ['rb'] }")
	got := u.run(1, "doctor").prints("gopls for .go: "+testenv.Program(t, "gopls"),
		"language_servers.golps needs a command", "language_servers.ruby.command was not found")
	if _, err := os.Stat(filepath.Join(u.home, ".cache", "agent-ls")); err == nil || strings.Contains(got.stdout, "typescript-language-server for") {
		t.Errorf("a server was started, or one that is off is listed:\n%s", got.stdout)
	}
}

func TestAGoModuleThatDoesNotLoadIsNotCalledClean(t *testing.T) {
	u := newUser(t)
	u.withServer("gopls", map[string]string{"go.mod": "module shop\n\nnonsense here\n", "main.go": "package main\n"})
	got := u.run(1, "tool", "code_diagnostics", `{"path": "main.go"}`)
	wantParts(t, got.stdout+got.stderr, "cannot load the project", "nonsense")
}
