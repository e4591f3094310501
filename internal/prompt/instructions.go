package prompt

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxInstructionBytes = 64 << 10

// Where a folder has both of these, only the first is used.
var instructionNames = []string{"AGENTS.md", "CLAUDE.md"}

// InstructionFile is the text of an AGENTS.md or a CLAUDE.md, with LF line ends.
type InstructionFile struct {
	Name, Text string
}

// Finder looks for instruction files.
type Finder struct {
	Workspace *workspace.Workspace
	// MayQuote reports whether the model may see a file without the user being asked.
	MayQuote func(workspace.Path) bool
}

// AtTop finds the instruction files of each workspace folder and of the folders above it, from its git root down.
func (f Finder) AtTop() (files []InstructionFile) {
	add := func(file InstructionFile, found bool) {
		if found && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, folder := range f.Workspace.Folders() {
		var above []string
		for dir, root := folder.Real, gitRoot(folder.Real); root != "" && dir != root; {
			dir = filepath.Dir(dir)
			above = append(above, dir)
		}
		for _, dir := range slices.Backward(above) {
			add(instructionsAbove(dir))
		}
		if p, err := f.Workspace.Resolve(folder.Dir); err == nil {
			add(f.In(p))
		}
	}
	return files
}

// In finds the instruction file of one folder of the workspace. It reads as a tool would, so that
// a repository cannot make that file a link to something which the model may not read.
func (f Finder) In(dir workspace.Path) (InstructionFile, bool) {
	for _, name := range instructionNames {
		p, err := f.Workspace.Resolve(dir.Child(name).Name)
		if err != nil || !f.MayQuote(p) || workspace.IsInGit(p.Rel()) {
			continue
		}
		if node, err := f.Workspace.LoadUpTo(p, 64*maxInstructionBytes); err == nil && node.Kind == workspace.File {
			if !node.Loaded {
				node.Data = f.startOf(p, 4*maxInstructionBytes)
			}
			content, _, _ := node.Text()
			return newInstructionFile(p.Name, content)
		}
	}
	return InstructionFile{}, false
}

func (f Finder) startOf(p workspace.Path, size int64) []byte {
	file, err := f.Workspace.Open(p)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, size))
	return start
}

// instructionsAbove finds the instruction file of a folder above the workspace.
func instructionsAbove(dir string) (InstructionFile, bool) {
	for _, name := range instructionNames {
		if raw := readPlainFile(filepath.Join(dir, name), 4*maxInstructionBytes); raw != nil {
			content, _, _ := text.Decode(raw)
			return newInstructionFile(filepath.Join(dir, name), content)
		}
	}
	return InstructionFile{}, false
}

func newInstructionFile(name, content string) (InstructionFile, bool) {
	content = strings.TrimSpace(text.WithEOL(strings.TrimPrefix(content, "\uFEFF"), "\n"))
	if len(content) > maxInstructionBytes {
		content = text.Cut(content, maxInstructionBytes) + "\n[Truncated at the limit of 64 KB. Use file_read to read on.]"
	}
	return InstructionFile{name, content}, content != ""
}

// ForFolders words the instructions of subfolders for the end of a tool's result, in about room bytes.
func ForFolders(files []InstructionFile, room int) string {
	const cutNote = "\n[Truncated. Read that file for the rest.]"
	var shown strings.Builder
	for _, file := range files {
		heading, body := "\n\nInstructions for this folder, from "+file.Name+":\n", file.Text
		if share := room/len(files) - len(heading); len(body) > share {
			body = text.Cut(body, max(share-len(cutNote), 0)) + cutNote
		}
		shown.WriteString(heading + body)
	}
	return shown.String()
}

// readPlainFile reads the start of a file that may lie outside the workspace. It returns nil for a link or a special file.
func readPlainFile(path string, maxBytes int64) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, maxBytes))
	return raw
}
