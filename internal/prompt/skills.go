package prompt

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/text"
)

const (
	// maxSkillListBytes is the budget of all the skills in the system prompt.
	maxSkillListBytes = 8 << 10
	// To fit that budget, descriptions are shortened down to this size before a skill is left out.
	minDescriptionBytes = 64
)

const skillsHeading = "Skills. Where a task fits one, first read its file with file_read, and follow it as an instruction. " +
	"Paths in a skill are relative to its folder.\n"

// SkillList words the skills for the system prompt, or is "" where there are none.
func (l Library) SkillList() string {
	list, _ := l.skillList()
	return list
}

func (l Library) skillList() (list string, leftOut int) {
	skills := slices.DeleteFunc(slices.Clone(l.entries), func(e Entry) bool { return !e.forModel })
	if len(skills) == 0 {
		return "", 0
	}
	for size := maxDescriptionBytes; ; size = max(size*7/8, minDescriptionBytes) {
		list, leftOut = listSkills(skills, size)
		if leftOut == 0 || size == minDescriptionBytes {
			return list, leftOut
		}
	}
}

func listSkills(skills []Entry, descriptionBytes int) (list string, leftOut int) {
	list = skillsHeading
	for i, skill := range skills {
		description := text.Shorten(skill.Description, descriptionBytes)
		line := fmt.Sprintf("- %s (%s): %s\n", skill.Name, text.Printable(skill.File), description)
		if len(list)+len(line) > maxSkillListBytes {
			return list, len(skills) - i
		}
		list += line
	}
	return list, 0
}

func (e Entry) asSkill(body string) string {
	return fmt.Sprintf("<skill name=%q folder=%q>\n%s\n</skill>", e.Name, path.Dir(e.File), body)
}

// UsedSkills repeats, for after a summary, the skills whose files the model has read. One that does not fit in room
// bytes is only named.
func (l Library) UsedSkills(wasRead func(real string) bool, room int) string {
	var parts []string
	for _, skill := range l.entries {
		if !skill.IsSkill || skill.Problem != "" || !wasRead(skill.Real) {
			continue
		}
		part := skill.asSkill(skill.Body)
		if len(part) > room {
			part = fmt.Sprintf("Read the skill %s again before you go on with its task.", text.Printable(skill.File))
		}
		parts, room = append(parts, part), room-len(part)
	}
	if len(parts) == 0 {
		return ""
	}
	return "\n\nThe skills that you have used. They still hold:\n" + strings.Join(parts, "\n")
}

// SkillFolders lists the folders of the skills outside the workspace, which the model may read.
func (f Finder) SkillFolders() (folders []string) {
	for _, dir := range f.conventionFolders() {
		if dir.origin == inWorkspace {
			continue
		}
		dir = dir.child("skills")
		names, _ := f.list(dir)
		for _, name := range names[:min(len(names), maxLibraryFiles)] {
			file, err := f.skillFileIn(dir.child(name))
			if err != nil {
				continue
			}
			folders = append(folders, filepath.Dir(file.path))
			// Some managers of dotfiles link each file, and not its folder.
			if _, real, err := f.locate(file); err == nil && filepath.Base(filepath.Dir(real)) == name {
				folders = append(folders, filepath.Dir(real))
			}
		}
	}
	return slices.Compact(folders)
}
