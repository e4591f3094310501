package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

// MaxFileBytes is the size limit of one source of settings.
const MaxFileBytes = 256 << 10

// source is one parsed file, or one object from the editor.
type source struct {
	name       string
	values     map[string]any
	lines      map[string]int // by keyPath.String
	workspace  bool
	unreadable *Problem
	// blocksOnError is set if the source may hold a restriction or an endpoint, so the agent must not run without it.
	blocksOnError bool
}

func unreadable(name string, line int, message string) source {
	return source{name: name, blocksOnError: true, unreadable: &Problem{File: name, Line: line, Message: message}}
}

func (s source) problem(path keyPath, message string) Problem {
	p := Problem{File: s.name, Key: path.String(), Message: message}
	for ; len(path) > 0 && p.Line == 0; path = path[:len(path)-1] {
		p.Line = s.lines[path.String()]
	}
	return p
}

type keyPath []string

func (p keyPath) child(key string) keyPath { return append(slices.Clip(p), key) }

// String spells the path as TOML would, with control characters escaped.
func (p keyPath) String() string {
	parts := make([]string, len(p))
	for i, part := range p {
		parts[i] = part
		if !isName(part, "_-") || len(part) > 80 {
			parts[i] = strconv.Quote(fmt.Sprintf("%.80s", part))
		}
	}
	return strings.Join(parts, ".")
}

func readClient(raw json.RawMessage) source {
	const name = "editor settings"
	if len(bytes.TrimSpace(raw)) == 0 {
		return source{}
	}
	if len(raw) > MaxFileBytes {
		return unreadable(name, 0, errTooLarge.Error())
	}
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return unreadable(name, 0, "must be valid JSON")
	}
	values, ok := asTable(value)
	if !ok && value != nil {
		return source{unreadable: &Problem{File: name, Message: "must be an object with the keys of config.toml"}}
	}
	return source{name: name, values: values}
}

// Without O_NONBLOCK, opening a named pipe would block for ever.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func readUserFile(path string) source {
	file, err := os.OpenFile(path, openFlags, 0)
	src, _ := readFile(path, file, err)
	return src
}

func readWorkspaceFile(path string) source {
	file, err := openInFolder(path)
	src, content := readFile(path, file, err)
	src.workspace = true
	restrictions := []string{"deny", "secrets", "max_cost", "PreToolUse"}
	src.blocksOnError = slices.ContainsFunc(restrictions, func(key string) bool { return strings.Contains(content, key) })
	return src
}

// openInFolder follows links only while they stay in the file's own folder.
func openInFolder(path string) (*os.File, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	name, err := filepath.Rel(folder, target)
	if err != nil || !filepath.IsLocal(name) {
		return nil, errors.New("is a link that leaves the workspace folder; replace it with a copy")
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, openFlags, 0)
}

var errTooLarge = errors.New("is larger than the limit of 256 KiB")

// readFile parses the result of opening path. A file that does not exist is an empty source.
func readFile(path string, file *os.File, err error) (src source, content string) {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return source{}, ""
	}
	var raw []byte
	if err == nil {
		defer file.Close()
		// While a command runs, the sandbox puts an empty folder in the place of an absent settings file.
		if isEmptyFolder(file) {
			return source{}, ""
		}
		raw, err = readRegular(file)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable(path, 0, "cannot be read: "+pathErr.Err.Error()), ""
	} else if err != nil {
		return unreadable(path, 0, err.Error()), string(raw)
	}
	content, _, err = text.Decode(raw)
	if err != nil {
		return unreadable(path, 0, "is not text; save it as UTF-8"), string(raw)
	}
	return parseTOML(path, content), content
}

func isEmptyFolder(file *os.File) bool {
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return false
	}
	_, err := file.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

func readRegular(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("must be a regular file")
	}
	raw, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if len(raw) > MaxFileBytes {
		return raw, errTooLarge
	}
	return raw, err
}

func parseTOML(name, content string) source {
	document := []byte(text.WithLF(content))
	src := source{name: name}
	if err := toml.Unmarshal(document, &src.values); err != nil {
		line := 0
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = decodeErr.Position()
		}
		return unreadable(name, line, "is not valid TOML: "+cmp.Or(lookalikeAdvice(string(document), line), syntaxAdvice(err)))
	}
	src.lines = keyLines(document)
	return src
}

// lookalikeAdvice names a character in a faulty line that looks right and is not. Pasting from a web page brings those in.
func lookalikeAdvice(document string, line int) string {
	lines := strings.Split(document, "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	for _, r := range lines[line-1] {
		switch {
		case r == '\u00A0' || r == '\u202F':
			return fmt.Sprintf("it has a no-break space (%U); replace that with a plain space", r)
		case r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)):
			return fmt.Sprintf("it has an invisible character (%U); delete that, or type the line again", r)
		case strings.ContainsRune("“”„‘’", r):
			return fmt.Sprintf(`it has a curly quote (%c); use straight ones, as in key = "text"`, r)
		}
	}
	return ""
}

// syntaxAdvice replaces the parser's message, which might quote an API key that the user wrote without quotes.
func syntaxAdvice(err error) string {
	switch message := err.Error(); {
	case strings.Contains(message, "already"):
		return "a key or table is defined twice"
	case strings.Contains(message, "escape"):
		return `a backslash starts an escape; write a Windows path in single quotes, as in 'C:\tools'`
	default:
		return `write key = "text", key = ["a", "b"] or [table], and close every quote and bracket`
	}
}

// keyLines finds the line on which each key first appears.
func keyLines(document []byte) map[string]int {
	const deepestKey = 4 // providers.NAME.headers.NAME
	lines := map[string]int{}
	line, counted := 1, 0
	var record func(node *unstable.Node, path keyPath) keyPath
	record = func(node *unstable.Node, path keyPath) keyPath {
		for keys := node.Key(); len(path) < deepestKey && keys.Next(); {
			key := keys.Node()
			if offset := int(key.Raw.Offset); offset > counted {
				line += bytes.Count(document[counted:offset], []byte("\n"))
				counted = offset
			}
			path = path.child(string(key.Data))
			if lines[path.String()] == 0 {
				lines[path.String()] = line
			}
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for children := node.Value().Children(); children.Next(); {
				record(children.Node(), path)
			}
		}
		return path
	}
	var parser unstable.Parser
	var table keyPath
	for parser.Reset(document); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			record(node, table)
		} else {
			table = record(node, nil)
		}
	}
	return lines
}
