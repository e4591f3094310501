package source

import (
	"slices"
	"strings"
	"testing"
)

func linesOf(s string) []string { return slices.Collect(strings.Lines(s)) }

// The block is between « and », and | is the cursor.
func TestBlock(t *testing.T) {
	long := strings.Repeat("    def other(self):\n        pass\n\n", 60)
	for _, marked := range []string{
		"package a\n\n«// F is.\nfunc F() {\n\tx()\n\n\t|y()\n}\n»\nfunc G() {}\n",
		"func E() {\n}\n«func F() {\n\tx()\n|}\n»func G() {\n}\n",
		"import x\n\n«@cached\ndef f():\n    a = 1\n\n    |return a\n»\ndef g():\n    pass\n",
		"class A:\n" + long + "«    def f(self):\n        |return 1\n»\n" + long,
		"«/**\n * Doc.\n */\nint f()\n{\n  |return 1;\n}\n»\nint g();\n",
		"«func F() {\nouter:\n\tfor {\n\t}\n\t|x()\n}\n»\nfunc G() {}\n",
		"int e;\n\n«int f() {\n  |a();\n#ifdef X\n  b();\n#endif\nout:\n  return 1;\n}\n»\n#define Y\n",
		"«class A {\npublic:\n  |int a;\n\nprivate:\n  int b;\n};\n»\nint c;\n",
		"a:\n  b: 1\n«c:\n  |d: 2\n»e:\n  f: 3\n",
		"«fn f<T>(\n    a: T,\n) -> T\nwhere\n    T: Copy,\n{\n    |a\n}\n»\nfn g() {}\n",
		"def e():\n    pass\n\n«def f(\n    a,\n):\n    |return a\n»\n\nx = 1\n",
		"one\r\n\r\n«two\r\n|three\r\n»\r\nfour",
		"«local function f()\n  if a then\n    |b()\n  end\nend\n»return f\n",
	} {
		lineOf := func(mark string) int { return strings.Count(marked[:strings.Index(marked, mark)], "\n") }
		lines := linesOf(strings.NewReplacer("«", "", "»", "", "|", "").Replace(marked))
		if first, last := Block(lines, lineOf("|")); first != lineOf("«") || last != lineOf("»")-1 {
			t.Errorf("got %q in %q", lines[first:last+1], marked)
		}
	}
}

func TestInstructionsInAnyCommentSyntax(t *testing.T) {
	for _, comment := range []string{
		"// ai: do it", "/// AI: do it", "#ai: do it", "-- ai: do it", ";; ai: do it", "% ai: do it", "/* ai: do it */", "/* ai: do\n * it */",
		"<!-- ai: do it -->", "(* ai: do it *)", "{- ai: do it -}", "{# ai: do it #}", "{/* ai: do it */}", "--[[ ai: do it ]]",
		`" ai: do it`, "' ai: do it", "REM ai: do it", "! ai: do it", `""" ai: do it """`,
	} {
		got, found := InstructionAt(linesOf("\t" + comment + " \r\nnext\n"))
		if !found || got != (Instruction{"do it", comment}) {
			t.Errorf("%q: got %+v", comment, got)
		}
	}
	for _, code := range []string{`s := "// ai: do it"`, "openai: key", `"ai: model",`, "// the ai: it", "// ai:", "/* ai: never closed", "x * ai: y", "`# ai: so`"} {
		if got, found := InstructionAt(linesOf(code)); found {
			t.Errorf("%q: got %+v", code, got)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add("/* ai: x\n*/\n\tend\n", uint(1))
	f.Fuzz(func(t *testing.T, code string, at uint) {
		lines := append(linesOf(code), "")
		line := int(at % uint(len(lines)))
		if first, last := Block(lines, line); first < 0 || last < first || last >= len(lines) {
			t.Fatalf("the block is %d-%d", first, last)
		}
		if got, found := InstructionAt(lines[line:]); found && !strings.Contains(code, got.Comment) {
			t.Fatalf("%q is not in the code", got.Comment)
		}
	})
}
