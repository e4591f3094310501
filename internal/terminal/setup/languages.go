package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"agent-ls/internal/config"
	"agent-ls/internal/text"
)

// maxEntriesSeen is how many files and folders are looked at to tell a project's languages.
const maxEntriesSeen = 20_000

// languageFile is the part of Helix's languages.toml that we need.
type languageFile struct {
	Languages []language                          `toml:"language"`
	Servers   map[string]struct{ Command string } `toml:"language-server"`
}

type language struct {
	Name string `toml:"name"`
	// Each file type is an extension, or a table with a glob.
	FileTypes []any `toml:"file-types"`
	// Each server is a name, or a table with a name and the features to use.
	Servers *[]any `toml:"language-servers"`
}

type userLanguages struct {
	languageFile
	path, text string
}

func readUserLanguages() (userLanguages, error) {
	dir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(config.Home(os.Getenv), ".config"))
	if runtime.GOOS == "windows" {
		dir = os.Getenv("APPDATA")
	}
	user := userLanguages{path: filepath.Join(dir, "helix", "languages.toml")}
	raw, err := os.ReadFile(user.path)
	if errors.Is(err, fs.ErrNotExist) {
		return user, nil
	} else if err != nil {
		return user, err
	}
	content, format, err := text.Decode(raw)
	if err != nil || !format.IsUTF8() {
		return user, fmt.Errorf("Helix cannot read %s. Save it as UTF-8, then run this again.", user.path)
	}
	user.text = content
	if err := toml.Unmarshal([]byte(content), &user.languageFile); err != nil {
		where := user.path
		if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decoding.Position()
			where = fmt.Sprintf("%s:%d", where, line)
		}
		return user, fmt.Errorf("%s: %w. Fix that, then run this again.", where, err)
	}
	return user, nil
}

// agentServer returns the name that agent-ls has in this file, or should get.
func (f languageFile) agentServer() (name string, defined bool) {
	if _, ok := f.Servers[programName]; ok {
		return programName, true
	}
	for _, name := range slices.Sorted(maps.Keys(f.Servers)) {
		if strings.TrimSuffix(filepath.Base(f.Servers[name].Command), ".exe") == programName {
			return name, true
		}
	}
	return programName, false
}

// serversOf returns the last list that is set for a language, which is the one that Helix uses.
func serversOf(languages []language, name string) (servers []any, set bool) {
	for _, language := range slices.Backward(languages) {
		if language.Name == name && language.Servers != nil {
			return *language.Servers, true
		}
	}
	return nil, false
}

// entryFor returns the entry of a list of servers that has this name, or nil.
func entryFor(servers []any, name string) any {
	for _, entry := range servers {
		if table, _ := entry.(map[string]any); table["name"] == name || entry == name {
			return entry
		}
	}
	return nil
}

// commonFileTypes lists extensions and file names for the languages that are not simply named after their extension.
// Helix has no command that prints its own list. A user can name any other language as an argument.
var commonFileTypes = map[string]string{
	"bash": "sh zsh", "c-sharp": "cs", "clojure": "clj cljs", "cmake": "CMakeLists.txt", "cpp": "cc cxx h hh hpp",
	"docker-compose": "docker-compose.yml docker-compose.yaml compose.yml compose.yaml", "dockerfile": "Dockerfile",
	"elixir": "ex exs", "erlang": "erl", "fortran": "f90", "fsharp": "fs", "gomod": "go.mod", "haskell": "hs", "hcl": "tf",
	"javascript": "js mjs cjs", "julia": "jl", "just": "justfile", "kotlin": "kt kts", "latex": "tex", "make": "Makefile mk",
	"ocaml": "ml mli", "perl": "pl pm", "powershell": "ps1", "protobuf": "proto", "python": "py pyi", "r": "R",
	"ruby": "rb", "rust": "rs", "solidity": "sol", "typescript": "ts mts cts", "typst": "typ", "yaml": "yml",
}

// languagesIn returns the languages of a folder's files. It goes by the file types in the user's languages,
// then by commonFileTypes, and then by extensions that are the name of a known language.
func languagesIn(ctx context.Context, folder string, own []language, known map[string]bool) (found []string) {
	byType := map[string]string{} // by extension or whole file name
	for name := range known {
		byType[name] = name
	}
	for name, fileTypes := range commonFileTypes {
		for fileType := range strings.FieldsSeq(fileTypes) {
			byType[fileType] = name
		}
	}
	names := fileNames(ctx, folder)
	for _, language := range own {
		for _, fileType := range language.FileTypes {
			switch fileType := fileType.(type) {
			case string:
				byType[fileType] = language.Name
			case map[string]any:
				glob, _ := fileType["glob"].(string)
				if slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
					found = append(found, language.Name)
				}
			}
		}
	}
	for _, name := range names {
		if language := cmp.Or(byType[name], byType[strings.TrimPrefix(filepath.Ext(name), ".")]); language != "" {
			found = append(found, language)
		}
	}
	return found
}

// fileNames lists the names of the files under a folder. It goes breadth first, so that one huge folder cannot use up
// maxEntriesSeen before its siblings are read.
func fileNames(ctx context.Context, folder string) (names []string) {
	seen := 0
	for queue := []string{folder}; len(queue) > 0 && seen < maxEntriesSeen && ctx.Err() == nil; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // A folder that cannot be read adds no language.
		seen += len(entries)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				names = append(names, name)
			case name[0] != '.' && !slices.Contains([]string{"node_modules", "vendor", "target", "venv"}, name):
				queue = append(queue, filepath.Join(queue[0], name))
			}
		}
	}
	return names
}
