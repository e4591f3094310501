package agent

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxInstructionBytes = 64 << 10

// The first of these that a folder has is used.
var instructionNames = []string{"AGENTS.md", "CLAUDE.md"}

type instructionFile struct {
	name, text string
}

// folderInstructions finds those of each workspace folder, from its git root down.
func (a *Agent) folderInstructions() (files []instructionFile) {
	add := func(file instructionFile, found bool) {
		if found && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, folder := range a.ws.Folders() {
		var above []string
		for dir, root := folder.Real, gitRoot(folder.Real); root != "" && dir != root; {
			dir = filepath.Dir(dir)
			above = append(above, dir)
		}
		for _, dir := range slices.Backward(above) {
			add(instructionsAbove(dir))
		}
		if p, err := a.ws.Resolve(folder.Dir); err == nil {
			add(a.instructionsIn(p))
		}
	}
	return files
}

// instructionsIn reads through the sandbox, so that a repository cannot link the file to what the model may not read.
func (a *Agent) instructionsIn(dir workspace.Path) (instructionFile, bool) {
	for _, name := range instructionNames {
		p, err := a.ws.Resolve(dir.Child(name).Name)
		if err != nil || !a.MayQuote(p) || workspace.IsInGit(p.Rel()) {
			continue
		}
		if node, err := a.ws.LoadUpTo(p, 64*maxInstructionBytes); err == nil && node.Kind == workspace.File {
			if !node.Loaded {
				node.Data = a.startOf(p, 4*maxInstructionBytes)
			}
			content, _, _ := node.Text()
			return newInstructionFile(p.Name, content)
		}
	}
	return instructionFile{}, false
}

func (a *Agent) startOf(p workspace.Path, size int64) []byte {
	file, err := a.ws.Open(p)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, size))
	return start
}

func instructionsAbove(dir string) (instructionFile, bool) {
	for _, name := range instructionNames {
		if raw := readPlainFile(filepath.Join(dir, name), 4*maxInstructionBytes); raw != nil {
			content, _, _ := text.Decode(raw)
			return newInstructionFile(filepath.Join(dir, name), content)
		}
	}
	return instructionFile{}, false
}

func newInstructionFile(name, content string) (instructionFile, bool) {
	content = strings.TrimSpace(text.WithEOL(strings.TrimPrefix(content, "\uFEFF"), "\n"))
	if len(content) > maxInstructionBytes {
		content = text.Cut(content, maxInstructionBytes) + "\n[Truncated at the limit of 64 KB. Use file_read to read on.]"
	}
	return instructionFile{name, content}, content != ""
}

// nestedInstructions returns those of the folders that a call was the first to touch, in about so
// many bytes, and adds the folders to told.
func (t *turn) nestedInstructions(paths []workspace.Path, told map[string]history.Seen, room int) string {
	const maxPaths = 20
	if slices.Contains(t.setup.settings.Prompt.Omit, "instructions") {
		return ""
	}
	var found []instructionFile
	for _, p := range paths[:min(len(paths), maxPaths)] {
		for dir, ok := p, true; ok && dir.Rel() != "." && dir.Rel() != ""; dir, ok = dir.Parent() {
			// The key is no file's path, so that reading the file itself is tracked apart.
			key := dir.Real + "/"
			if t.known.Seen[key].Instructions || told[key].Instructions || workspace.IsDependencies(dir.Rel()) {
				continue
			}
			if file, has := t.agent.instructionsIn(dir); has {
				told[key], found = history.Seen{Instructions: true}, append(found, file)
			}
		}
	}
	var shown strings.Builder
	for _, file := range slices.Backward(found) {
		const cutNote = "\n[Truncated. Read that file for the rest.]"
		heading, body := "\n\nInstructions for this folder, from "+file.name+":\n", t.setup.catalog.Redact(file.text)
		if share := room/len(found) - len(heading); len(body) > share {
			body = text.Cut(body, max(share-len(cutNote), 0)) + cutNote
		}
		shown.WriteString(heading + body)
	}
	return shown.String()
}

// readPlainFile reads the start of a regular file outside the sandbox, and follows no link to it.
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

func gitRoot(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// gitBranch reads HEAD itself, as running git would run what the repository's config names.
func gitBranch(dir string) string {
	root := gitRoot(dir)
	if root == "" {
		return ""
	}
	gitDir := filepath.Join(root, ".git")
	if linked, isWorktree := strings.CutPrefix(string(readPlainFile(gitDir, 4096)), "gitdir:"); isWorktree {
		if gitDir = strings.TrimSpace(linked); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(root, gitDir)
		}
	}
	head, _, _ := strings.Cut(string(readPlainFile(filepath.Join(gitDir, "HEAD"), 256)), "\n")
	if branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/"); onBranch {
		return strings.TrimSpace(branch)
	}
	return ""
}
