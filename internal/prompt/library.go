package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/text"
)

const (
	// maxLibraryFiles bounds the names that are looked at in all the folders of skills and commands together.
	maxLibraryFiles     = 2000
	maxEntryBytes       = 256 << 10
	maxDescriptionBytes = 1024
	// Commands are found this many folders below a folder of commands.
	maxCommandDepth = 3
)

const personalPrefix, projectPrefix = "user:", "project:"

// Each of these holds a folder "skills" and a folder "commands". Of two entries with one name, the first is used.
var conventions = []string{".agents", ".claude"}

// Entry is a skill or a command file. Its front matter only describes it: nothing there grants or runs anything.
type Entry struct {
	// Name is what follows the slash. It starts with "user:" or "project:" where the plain name is taken.
	Name                      string
	Description, ArgumentHint string
	IsSkill, IsPersonal       bool
	// File is the name by which the model can read it, and Real its path with links resolved.
	File, Real string
	Body       string
	// Problem says why the file cannot be used, or is "".
	Problem string

	forModel, forUser bool
	// mayCountFromZero is for Claude Code's folders, where $0 can be the first argument.
	mayCountFromZero bool
}

// Library is the skills and commands of the user and of the workspace, as they are now.
type Library struct {
	entries  []Entry
	Problems Problems
}

// Library reads every skill and command. The user's own come first, so that a repository cannot take over their names.
func (f Finder) Library() Library {
	reader := libraryReader{Finder: f, names: map[string]bool{}, taken: map[string]bool{}}
	for _, dir := range f.conventionFolders() {
		reader.isClaudes = filepath.Base(dir.path) == ".claude"
		reader.addCommands(dir.child("commands"), "")
		reader.addSkills(dir.child("skills"))
	}
	if _, leftOut := reader.library.skillList(); leftOut > 0 {
		reader.library.Problems.add(fmt.Sprintf("The model is not told of %d skills, as their list is over the limit of %d KB. "+
			"They still run as /NAME. Remove some, or give them disable-model-invocation: true.", leftOut, maxSkillListBytes>>10))
	}
	return reader.library
}

func (f Finder) conventionFolders() (dirs []place) {
	var tops []place
	if home := f.Workspace.Home(); filepath.IsAbs(home) {
		tops = append(tops, place{personal, home})
	}
	for _, folder := range f.Workspace.Folders() {
		places := projectPlaces(folder)
		slices.Reverse(places)
		tops = append(tops, places...)
	}
	for _, top := range tops {
		for _, convention := range conventions {
			dirs = append(dirs, top.child(convention))
		}
	}
	return dirs
}

// Commands lists what the user can run as /NAME.
func (l Library) Commands() []Entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e Entry) bool { return !e.forUser || e.Problem != "" })
}

// Find returns the entry that /NAME stands for, in any letter case. It may be one with a Problem.
func (l Library) Find(name string) (Entry, bool) {
	var broken Entry
	for _, entry := range l.entries {
		switch {
		case !entry.forUser || !strings.EqualFold(entry.Name, name):
		case entry.Problem == "":
			return entry, true
		default:
			broken = entry
		}
	}
	return broken, broken.Problem != ""
}

// Namesake returns the entry that would have a name, if a built-in command did not.
func (l Library) Namesake(name string) (Entry, bool) {
	if entry, found := l.Find(personalPrefix + name); found {
		return entry, true
	}
	return l.Find(projectPrefix + name)
}

type libraryReader struct {
	Finder
	library   Library
	isClaudes bool
	looked    int
	// names holds the names in use, in lower case. taken holds the files, and the names of each owner and kind, that
	// are already read: people link or copy one convention's folder to the other.
	names, taken map[string]bool
}

// namesIn lists a folder, as far as the limit allows.
func (r *libraryReader) namesIn(dir place) []string {
	names, err := r.list(dir)
	r.library.Problems.leftOut(dir.path, err)
	if room := maxLibraryFiles - r.looked; len(names) > room {
		names = names[:room]
		r.library.Problems.add(fmt.Sprintf(
			"Some skills and commands are left out, as their folders hold more than the limit of %d files.", maxLibraryFiles))
	}
	r.looked += len(names)
	return names
}

// addCommands adds the commands in and below a folder. git/push.md is named git:push.
func (r *libraryReader) addCommands(dir place, prefix string) {
	for _, name := range r.namesIn(dir) {
		switch extension := filepath.Ext(name); {
		case strings.EqualFold(name, "README.md"):
		case strings.EqualFold(extension, ".md"):
			r.add(dir.child(name), Entry{Name: prefix + strings.TrimSuffix(name, extension)})
		case strings.Count(prefix, ":") < maxCommandDepth:
			r.addCommands(dir.child(name), prefix+name+":")
		}
	}
}

func (r *libraryReader) addSkills(dir place) {
	for _, name := range r.namesIn(dir) {
		file, err := r.skillFileIn(dir.child(name))
		if err != nil {
			r.library.Problems.leftOut(file.path, err)
			continue
		}
		r.add(file, Entry{Name: name, IsSkill: true})
	}
}

// skillFileIn finds a folder's SKILL.md, in any letter case. Beside an error, it returns the folder.
func (f Finder) skillFileIn(dir place) (place, error) {
	names, err := f.list(dir)
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "SKILL.md") })
	if i < 0 {
		return dir, cmp.Or(err, fs.ErrNotExist)
	}
	return dir.child(names[i]), nil
}

func (r *libraryReader) add(p place, entry Entry) {
	file, err := r.read(p, maxEntryBytes)
	if errors.Is(err, fs.ErrNotExist) || file.real != "" && r.taken[file.real] {
		return
	}
	r.taken[file.real] = true
	entry.Name = strings.ReplaceAll(oneLine(entry.Name), " ", "-")
	entry.File, entry.Real = file.name, file.real
	entry.IsPersonal, entry.mayCountFromZero, entry.forUser = p.origin == personal, r.isClaudes, true
	if err == nil {
		err = entry.parse(file.text)
	}
	if err != nil {
		entry.Problem = describeLeftOut(file.name, err)
		r.library.Problems.add(entry.Problem)
	} else if !r.claimName(&entry) {
		return
	}
	r.library.entries = append(r.library.entries, entry)
}

// claimName gives an entry a name that no other has. It returns false for a copy of an earlier entry.
func (r *libraryReader) claimName(entry *Entry) bool {
	owner := projectPrefix
	if entry.IsPersonal {
		owner = personalPrefix
	}
	identity := fmt.Sprint(entry.IsSkill, owner, strings.ToLower(entry.Name))
	if r.taken[identity] {
		return false
	}
	r.taken[identity] = true
	if _, isBuiltIn := slash.Find(entry.Name); isBuiltIn || r.names[strings.ToLower(entry.Name)] {
		entry.Name = owner + entry.Name
	}
	entry.forUser = entry.forUser && !r.names[strings.ToLower(entry.Name)]
	if entry.forUser {
		r.names[strings.ToLower(entry.Name)] = true
	}
	return true
}

func (e *Entry) parse(content string) error {
	if len(content) > maxEntryBytes {
		return fmt.Errorf("it is over the limit of %d KB. Move its details to files that it names", maxEntryBytes>>10)
	}
	fields, body := splitFrontMatter(content)
	e.Description = text.Cut(cmp.Or(fields["description"], openingOf(body, e.IsSkill)), maxDescriptionBytes)
	e.Body, e.ArgumentHint = cmp.Or(body, e.Description), text.Cut(fields["argument-hint"], maxDescriptionBytes)
	if e.Body == "" {
		return errors.New("it has no text")
	}
	e.forModel = e.IsSkill && !isSetTo(fields["disable-model-invocation"], true)
	e.forUser = !isSetTo(fields["user-invocable"], false)
	return nil
}

// openingOf stands in for a missing description. The model chooses a skill by it, so there a title alone will not do.
func openingOf(body string, withLineBelowTitle bool) string {
	var opening []string
	for line := range strings.Lines(body) {
		words := oneLine(strings.TrimLeft(line, "#- \t"))
		if words == "" {
			continue
		}
		opening = append(opening, words)
		if len(opening) == 2 || !withLineBelowTitle || !strings.HasPrefix(line, "#") {
			break
		}
	}
	return strings.Join(opening, ": ")
}
