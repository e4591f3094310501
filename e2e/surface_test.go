package e2e

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

var update = flag.Bool("update", false, "add what is new to testdata/surface.txt")

// surface is everything that others may build on, a fact a line.
type surface struct {
	*testing.T
	facts []string
}

func (s *surface) add(format string, args ...any) {
	s.facts = append(s.facts, fmt.Sprintf(format, args...))
}

func (s *surface) read(name string) string {
	raw, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		s.Fatal(err)
	}
	return strings.ReplaceAll(string(raw), "\r\n", "\n")
}

func TestThePublicSurfaceOnlyGrows(t *testing.T) {
	t.Parallel()
	s := &surface{T: t}
	s.addProtocol()
	s.addServer()
	s.addCommandLine(newDesk(t), nil)
	s.addGo("internal/config", s.tagged("setting", "toml"))
	for _, dir := range []string{"lsp", "agent", "tools"} {
		s.addGo(dir, s.exported(dir))
	}
	s.addPlugins()

	const file = "e2e/testdata/surface.txt"
	record := strings.FieldsFunc(s.read(file), func(r rune) bool { return r == '\n' })
	for _, fact := range record {
		if !slices.Contains(s.facts, fact) {
			t.Errorf("released, and now gone or changed: %s", fact)
		}
	}
	for _, fact := range s.facts {
		if !slices.Contains(record, fact) && !*update {
			t.Errorf("new; record it with -update: %s", fact)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(record, s.facts...))))
		if err := os.WriteFile(filepath.Join(testenv.Root(), file), []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheProtocolPageMatchesTheCode(t *testing.T) {
	t.Parallel()
	s := &surface{T: t}
	s.addProtocol()
	s.addServer()
	page, names := s.read("docs/protocol.md"), []string{}
	for _, fact := range s.facts {
		words := strings.Fields(fact)
		name := strings.Trim(words[len(words)-1], `"`)
		if names = append(names, name); words[0] == "tool" || strings.HasPrefix(words[1], "Code") || strings.HasPrefix(words[1], "Risk") {
			continue // docs/tools.md has these
		}
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the page lacks %s", fact)
		}
	}
	for _, match := range regexp.MustCompile("`(agent/\\w+|agent-ls\\.\\w+)`").FindAllStringSubmatch(page, -1) {
		if !slices.Contains(names, match[1]) {
			t.Errorf("the server lacks %s", match[1])
		}
	}
}

func (s *surface) addGo(dir string, visit func(ast.Node)) {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), dir, "*.go"))
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			s.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, isGroup := declaration.(*ast.GenDecl); isGroup {
				for _, spec := range group.Specs {
					visit(spec)
				}
			} else {
				visit(declaration)
			}
		}
	}
}

func fieldsOf(node ast.Node) (typeName string, fields []*ast.Field) {
	spec, isType := node.(*ast.TypeSpec)
	if !isType || !spec.Name.IsExported() {
		return "", nil
	}
	switch declared := spec.Type.(type) {
	case *ast.StructType:
		fields = declared.Fields.List
	case *ast.InterfaceType:
		fields = declared.Methods.List
	}
	return spec.Name.Name, fields
}

func (s *surface) tagged(kind, key string) func(ast.Node) {
	return func(node ast.Node) {
		typeName, fields := fieldsOf(node)
		for _, field := range fields {
			if field.Tag != nil {
				name, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get(key), ",")
				if name != "-" {
					s.add("%s %s %s %s", kind, typeName, types.ExprString(field.Type), name)
				}
			}
		}
	}
}

func (s *surface) addProtocol() {
	s.addGo("internal/agentproto", s.tagged("field", "json"))
	s.addGo("internal/agentproto", func(node ast.Node) {
		if spec, isValue := node.(*ast.ValueSpec); isValue {
			if value := types.ExprString(spec.Values[0]); value[0] == '"' && !strings.Contains(value, " ") {
				s.add("word %s %s", spec.Names[0], value)
			}
		}
	})
}

func (s *surface) exported(pkg string) func(ast.Node) {
	return func(node ast.Node) {
		switch declared := node.(type) {
		case *ast.FuncDecl:
			name := declared.Name.Name
			if declared.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(declared.Recv.List[0].Type), "*") + "." + name
			}
			if ast.IsExported(name) && declared.Name.IsExported() {
				s.add("go %s.%s %s", pkg, name, types.ExprString(declared.Type))
			}
		case *ast.TypeSpec:
			// An alias offers the fields and methods of the internal type that it stands for.
			if target, isAlias := declared.Type.(*ast.SelectorExpr); isAlias && declared.Assign.IsValid() {
				s.addGo("internal/"+types.ExprString(target.X), func(inner ast.Node) {
					if name, _ := fieldsOf(inner); name == target.Sel.Name {
						s.exported(pkg)(&ast.TypeSpec{Name: declared.Name, Type: inner.(*ast.TypeSpec).Type})
					}
				})
			}
		case *ast.ValueSpec:
			if declared.Names[0].IsExported() {
				s.add("go %s.%s", pkg, declared.Names[0])
			}
		}
		typeName, fields := fieldsOf(node)
		if typeName != "" {
			s.add("go %s.%s", pkg, typeName)
		}
		for _, field := range fields {
			for _, name := range field.Names {
				if name.IsExported() {
					s.add("go %s.%s.%s %s", pkg, typeName, name, types.ExprString(field.Type))
				}
			}
		}
	}
}

type schema struct {
	Type       string
	Enum       []string
	Required   []string
	Properties map[string]schema
	Items      *schema
}

func (s *surface) addServer() {
	ed := lsptest.Start(s, lsptest.Config{})
	for _, command := range ed.Capabilities["executeCommandProvider"].(object)["commands"].([]any) {
		s.add("command %s", command)
	}
	for _, tool := range lsptest.Must[agentproto.ListToolsResult](ed, agentproto.MethodListTools, nil).Tools {
		var arguments schema
		if err := json.Unmarshal(tool.InputSchema, &arguments); err != nil {
			s.Fatal(err)
		}
		s.addSchema(tool.Name, arguments)
	}
}

func (s *surface) addSchema(path string, of schema) {
	s.add("tool %s %s requires %v", path, of.Type, of.Required)
	for _, value := range of.Enum {
		s.add("tool %s takes %s", path, value)
	}
	for name, property := range of.Properties {
		s.addSchema(path+"."+name, property)
	}
	if of.Items != nil {
		s.addSchema(path+"[]", *of.Items)
	}
}

func (s *surface) addCommandLine(d *desk, command []string) {
	help := d.run(d.binary, append(slices.Clone(command), "--help")...)
	name := strings.Join(append([]string{"agent-ls"}, command...), " ")
	s.add("cli %s", name)
	_, flags, _ := strings.Cut(help, "Flags:\n")
	for _, match := range regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`).FindAllStringSubmatch(flags, -1) {
		for _, spelling := range strings.Fields(match[1] + " " + match[2]) {
			s.add("cli %s %s", name, spelling)
		}
	}
	_, subcommands, _ := strings.Cut(help, "Available Commands:\n")
	subcommands, _, _ = strings.Cut(subcommands, "\n\n")
	for line := range strings.Lines(subcommands) {
		s.addCommandLine(d, append(slices.Clone(command), strings.Fields(line)[0]))
	}
}

func (s *surface) addPlugins() {
	for _, match := range regexp.MustCompile(`(?m)^function M\.(\w+)`).FindAllStringSubmatch(s.read("editors/neovim/lua/agent-ls/init.lua"), -1) {
		s.add("neovim function %s", match[1])
	}
	// The help names each subcommand, mapping, highlight group and event.
	for _, match := range regexp.MustCompile(`(:Agent-\w+|<Plug>\([\w-]+\)|AgentLs\w+)`).FindAllStringSubmatch(s.read("editors/neovim/doc/agent-ls.txt"), -1) {
		s.add("neovim %s", match[1])
	}
	var manifest struct {
		Contributes struct {
			Commands      []struct{ Command string }
			Configuration struct{ Properties object }
		}
	}
	if err := json.Unmarshal([]byte(s.read("editors/vscode/package.json")), &manifest); err != nil {
		s.Fatal(err)
	}
	for _, command := range manifest.Contributes.Commands {
		s.add("vscode command %s", command.Command)
	}
	for setting := range manifest.Contributes.Configuration.Properties {
		s.add("vscode setting %s", setting)
	}
}
