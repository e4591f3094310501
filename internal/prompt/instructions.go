package prompt

import (
	"slices"
	"strings"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxInstructionBytes = 64 << 10

// Where a folder has both of these, only the first that can be read is used.
var instructionNames = []string{"AGENTS.md", "CLAUDE.md"}

// InstructionFile is the text of an AGENTS.md or a CLAUDE.md, with LF line ends.
type InstructionFile struct {
	Name, Text string
}

// AtTop finds the user's own instruction file, and then those of each workspace folder and of the folders above it,
// from its git root down.
func (f Finder) AtTop() (files []InstructionFile, problems Problems) {
	var dirs []place
	if f.SettingsDir != "" {
		dirs = append(dirs, place{personal, f.SettingsDir})
	}
	for _, folder := range f.Workspace.Folders() {
		dirs = append(dirs, projectPlaces(folder)...)
	}
	for _, dir := range dirs {
		if file := f.instructionsIn(dir, &problems); file.Text != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, problems
}

// In finds the instruction file of one folder of the workspace. Its text is "" where there is none.
func (f Finder) In(dir workspace.Path) (file InstructionFile, problems Problems) {
	if dir.IsReadOnly() {
		return file, nil
	}
	file = f.instructionsIn(place{inWorkspace, dir.Name}, &problems)
	return file, problems
}

func (f Finder) instructionsIn(dir place, problems *Problems) InstructionFile {
	for _, name := range instructionNames {
		file, err := f.read(dir.child(name), maxInstructionBytes)
		if err != nil {
			problems.leftOut(file.name, err)
			continue
		}
		content := strings.TrimSpace(file.text)
		if len(content) > maxInstructionBytes {
			content = text.Cut(content, maxInstructionBytes) + "\n[Truncated at the limit of 64 KB. Use file_read to read on.]"
		}
		return InstructionFile{file.name, content}
	}
	return InstructionFile{}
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
