package language

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/shell/process"
	"agent-ls/internal/workspace"
)

// SwitchVariable names the environment variable that, set to "off", keeps agent-ls from starting any language server.
const SwitchVariable = "AGENT_LS_LANGUAGE_SERVERS"

// kind is a language server that we know how to run.
type kind struct {
	name       string
	command    []string
	extensions []string
	// projectFiles are the names of the other files whose changes it must be told of.
	projectFiles []string
	// options are its initializationOptions, and also the answers to workspace/configuration.
	options map[string]any
	// checksClosedFiles says that it reports the errors of the whole workspace unasked, and shows that work as progress.
	checksClosedFiles bool
	// isServer, if set, tells the server from another program of the same name.
	isServer func(program string) bool
}

// kinds lists the servers that need no settings. Of those for one language, the first that is installed is used.
func kinds() []kind {
	type object = map[string]any
	script := strings.Fields(".ts .tsx .mts .cts .js .jsx .mjs .cjs")
	scriptProject := strings.Fields("tsconfig.json jsconfig.json package.json")
	python := func(name string, command ...string) kind {
		return kind{name: name, command: command, extensions: []string{".py", ".pyi"}, projectFiles: []string{"pyproject.toml", "pyrightconfig.json"}}
	}
	return []kind{
		{
			name: "gopls", command: []string{"gopls"}, extensions: []string{".go"}, projectFiles: strings.Fields("go.mod go.sum go.work"),
			checksClosedFiles: true,
			options: object{
				// With verboseWorkDoneProgress, gopls says when it has finished checking a change. With any
				// delay, it reports on the changed package before it checks the rest.
				"verboseWorkDoneProgress": true, "diagnosticsDelay": "20ms",
				// These only warn, and would analyse every dependency first.
				"staticcheck": false, "analyses": object{"printf": false, "lostcancel": false, "deprecated": false, "gofix": false, "inline": false, "nilness": false, "unusedwrite": false},
			},
		},
		{
			name: "rust-analyzer", command: []string{"rust-analyzer"}, extensions: []string{".rs"}, projectFiles: []string{"Cargo.toml", "Cargo.lock"},
			// cargo check takes longer than an edit can wait, and sees no unsaved text.
			options: object{"checkOnSave": false, "cachePriming": object{"enable": false}},
		},
		{name: "tsc", command: []string{"tsc", "--lsp", "--stdio"}, extensions: script, projectFiles: scriptProject, isServer: isNativeTypeScript},
		{
			name: "typescript-language-server", command: []string{"typescript-language-server", "--stdio"}, extensions: script, projectFiles: scriptProject,
			// The syntax server would answer from one file alone while the project loads.
			options: object{"disableAutomaticTypingAcquisition": true, "tsserver": object{"useSyntaxServer": "never"}},
		},
		python("basedpyright", "basedpyright-langserver", "--stdio"),
		python("pyright", "pyright-langserver", "--stdio"),
		python("ty", "ty", "server"),
		python("pylsp", "pylsp"),
		{name: "clangd", command: []string{"clangd"}, extensions: strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx"), projectFiles: []string{"compile_commands.json"}},
	}
}

// isNativeTypeScript reports whether a tsc is of version 7 or later, which is a language server and has no tsserver.js.
func isNativeTypeScript(program string) bool {
	real, _ := filepath.EvalSymlinks(program)
	// npm links the program into its package. pnpm, and npm on Windows, write a script near the package instead.
	for _, lib := range []string{"../lib", "../typescript/lib", "node_modules/typescript/lib"} {
		dir := filepath.Join(filepath.Dir(real), lib)
		if exists(filepath.Join(dir, "tsc.js")) {
			return !exists(filepath.Join(dir, "tsserver.js"))
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// languageIDs has those of LSP's language identifiers that differ from the file's extension.
var languageIDs = map[string]string{
	"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
	"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
	"py": "python", "pyi": "python", "rs": "rust", "h": "c", "cc": "cpp", "cxx": "cpp", "hh": "cpp", "hpp": "cpp", "hxx": "cpp",
	"rb": "ruby", "cs": "csharp", "kt": "kotlin", "hs": "haskell", "ex": "elixir", "exs": "elixir", "ml": "ocaml",
	"sh": "shellscript", "md": "markdown", "yml": "yaml", "tf": "terraform",
}

func languageID(path string) string {
	extension := strings.TrimPrefix(extensionOf(path), ".")
	return cmp.Or(languageIDs[extension], extension)
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (k kind) covers(path string) bool { return slices.Contains(k.extensions, extensionOf(path)) }

func (k kind) glob() string { return "{*" + strings.Join(k.extensions, ",*") + "}" }

// Program is a language server, and where it is installed.
type Program struct {
	kind
	// Path is empty if the server is not installed.
	Path string
	// InWorkspace says that the program is the repository's own code.
	InWorkspace bool
	// Configured says that the user's settings give its command.
	Configured bool
}

// Name is the server's key under language_servers.
func (p Program) Name() string { return p.name }

// Extensions are those of the files that the server is used for.
func (p Program) Extensions() []string { return p.extensions }

// Line is the command line that starts the server, for bash.
func (p Program) Line() string {
	var words []string
	for _, word := range append([]string{filepath.ToSlash(cmp.Or(p.Path, p.command[0]))}, p.command[1:]...) {
		if word == "" || strings.Trim(word, plainCharacters) != "" {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"

// Find lists the servers that are turned on, installed or not, with the user's own first. It runs none of them.
func Find(settings map[string]config.LanguageServer, environ []string, folders []workspace.Folder) (programs []Program) {
	if process.Getenv(environ, SwitchVariable) == "off" || len(folders) == 0 {
		return nil
	}
	var dirs []string
	for _, folder := range folders {
		for _, dir := range []string{"node_modules/.bin", ".venv/bin", ".venv/Scripts"} {
			dirs = append(dirs, filepath.Join(folder.Real, dir))
		}
	}
	ofProject := strings.Join(dirs, string(filepath.ListSeparator))
	for _, k := range configure(kinds(), settings) {
		p := Program{kind: k, Configured: len(settings[k.name].Command) > 0}
		p.Path, p.InWorkspace = locate(k.command[0], ofProject, environ, folders[0].Real)
		if k.isServer != nil && (p.Path == "" || !k.isServer(p.Path)) {
			continue
		}
		real, _ := filepath.EvalSymlinks(p.Path)
		p.InWorkspace = p.InWorkspace || slices.ContainsFunc(folders, func(f workspace.Folder) bool {
			return workspace.Within(f.Real, real) || workspace.Within(f.Real, p.Path) || workspace.Within(f.Dir, p.Path)
		})
		programs = append(programs, p)
	}
	return programs
}

// configure applies the user's settings to the known servers, and puts the servers that only they name in front.
func configure(known []kind, settings map[string]config.LanguageServer) (all []kind) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.ContainsFunc(known, func(k kind) bool { return k.name == name }) {
			all = append(all, kind{name: name})
		}
	}
	all = append(all, known...)
	for i := range all {
		k, own := &all[i], settings[all[i].name]
		if len(own.Command) > 0 {
			k.command, k.isServer = own.Command, nil
		}
		if len(own.Extensions) > 0 {
			k.extensions = nil
		}
		for _, extension := range own.Extensions {
			k.extensions = append(k.extensions, "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
		}
		options := map[string]any{}
		maps.Copy(options, k.options)
		maps.Copy(options, own.Options)
		k.options = options
	}
	return slices.DeleteFunc(all, func(k kind) bool { return settings[k.name].IsOff() || len(k.command) == 0 || len(k.extensions) == 0 })
}

// Problems names the entries of the settings that describe no server.
func Problems(settings map[string]config.LanguageServer) (problems []string) {
	var known []string
	for _, k := range kinds() {
		known = append(known, k.name)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if own := settings[name]; !slices.Contains(known, name) && (len(own.Command) == 0 || len(own.Extensions) == 0) {
			problems = append(problems, "language_servers."+name+" needs a command and extensions, as it is none of "+strings.Join(known, ", ")+".")
		}
	}
	return problems
}

// locate finds a program by its path or its name. The project's own copy comes first, as it is of the version that the project needs.
func locate(program, projectDirs string, environ []string, folder string) (path string, isOfProject bool) {
	if rest, inHome := strings.CutPrefix(program, "~/"); inHome {
		program = filepath.Join(config.Home(func(name string) string { return process.Getenv(environ, name) }), rest)
	}
	dir, name := filepath.Split(program)
	switch {
	case filepath.IsAbs(dir):
		return process.Find(name, dir, nil), false
	case dir != "":
		return process.Find(name, filepath.Join(folder, dir), nil), true
	}
	if own := process.Find(name, projectDirs, nil); own != "" {
		return own, true
	}
	return process.Find(name, process.Getenv(environ, "PATH"), nil), false
}

// programFor returns the server for a file: the first that is installed, or else one that could be.
func programFor(programs []Program, path string) (Program, bool) {
	covering := slices.DeleteFunc(slices.Clone(programs), func(p Program) bool { return !p.covers(path) })
	if len(covering) == 0 {
		return Program{}, false
	}
	i := slices.IndexFunc(covering, func(p Program) bool { return p.Path != "" })
	return covering[max(i, 0)], true
}

// InUse returns those of the programs that are installed and come first for some extension.
func InUse(programs []Program) []Program {
	return slices.DeleteFunc(slices.Clone(programs), func(p Program) bool {
		return p.Path == "" || !slices.ContainsFunc(p.extensions, func(extension string) bool {
			first, _ := programFor(programs, extension)
			return first.name == p.name
		})
	})
}
