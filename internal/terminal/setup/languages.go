package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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

const (
	maxLanguageFileBytes = 4 << 20
	// maxEntriesSeen of a folder are enough to tell its languages.
	maxEntriesSeen = 20_000
)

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
	raw, err := readAtMost(user.path, maxLanguageFileBytes)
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

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return raw, err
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

func entryFor(servers []any, name string) any {
	for _, entry := range servers {
		if table, _ := entry.(map[string]any); table["name"] == name || entry == name {
			return entry
		}
	}
	return nil
}

// languagesIn names the languages of a folder's files. Where no file type matches, an extension
// that is the name of a known language counts.
func languagesIn(ctx context.Context, folder string, languages []language, known map[string]bool) []string {
	byExtension, byGlob := map[string]string{}, map[string]string{}
	for name := range known {
		byExtension[name] = name
	}
	for _, language := range languages {
		for _, fileType := range language.FileTypes {
			switch fileType := fileType.(type) {
			case string:
				byExtension[fileType] = language.Name
			case map[string]any:
				if glob, ok := fileType["glob"].(string); ok {
					byGlob[glob] = language.Name
				}
			}
		}
	}
	found := map[string]bool{}
	for name := range fileNames(ctx, folder) {
		language := byExtension[strings.TrimPrefix(filepath.Ext(name), ".")]
		longest := 0
		for glob, globbed := range byGlob {
			if len(glob) > longest && doublestar.MatchUnvalidated(glob, name) {
				language, longest = globbed, len(glob)
			}
		}
		found[language] = true
	}
	delete(found, "")
	return slices.Collect(maps.Keys(found))
}

// fileNames goes breadth first, so that one huge folder cannot hide its siblings.
func fileNames(ctx context.Context, folder string) map[string]bool {
	names, seen := map[string]bool{}, 0
	for queue := []string{folder}; len(queue) > 0 && seen < maxEntriesSeen && ctx.Err() == nil; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // A folder that cannot be read adds no language.
		seen += len(entries)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case !entry.IsDir():
				names[name] = true
			case name[0] != '.' && !slices.Contains([]string{"node_modules", "vendor", "target", "venv"}, name):
				queue = append(queue, filepath.Join(queue[0], name))
			}
		}
	}
	return names
}
