package chatfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// The documents that we make lie in the workspace, so that the editor attaches the same server to them.
const (
	chatsDir   = workspace.ChatsDir
	resultsDir = ".agent-ls/results"
)

// createOwnFile makes a file named after the time and a title, in one of our folders. Git ignores that folder.
func (c *Chats) createOwnFile(dir, title, suffix, content string) (workspace.Path, error) {
	if len(c.ws.Folders()) == 0 {
		return workspace.Path{}, errors.New("This needs a workspace. Open a project's folder.")
	}
	if _, err := c.createFile(dir+"/.gitignore", "*\n"); err != nil && !alreadyExists(err) {
		return workspace.Path{}, err
	}
	const maxTitleWords, maxSameName = 3, 100
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(text.Cut(title, 30)), isSeparator)
	words = slices.Insert(words[:min(len(words), maxTitleWords)], 0, time.Now().Format("2006-01-02-150405"))
	stem := dir + "/" + strings.Join(words, "-")
	p, err := c.createFile(stem+suffix, content)
	for n := 2; alreadyExists(err) && n <= maxSameName; n++ {
		p, err = c.createFile(fmt.Sprintf("%s-%d%s", stem, n, suffix), content)
	}
	return p, err
}

func alreadyExists(err error) bool { return workspace.CodeOf(err) == agentproto.CodeConflict }

// createFile makes a file and its folders. It never overwrites.
func (c *Chats) createFile(name, content string) (workspace.Path, error) {
	p, err := c.ws.Resolve(name)
	if err != nil {
		return p, err
	}
	if err := c.ws.CheckChangeable(p); err != nil {
		return p, err
	}
	changes, err := c.ws.Parents(p)
	if err != nil {
		return p, err
	}
	changes = append(changes, workspace.Change{Path: p, After: workspace.NewFile(content)})
	_, err = c.ws.Apply(c.session.Context(), changes, workspace.ApplyOptions{})
	return p, err
}

// ownFiles lists the files of one of our folders. A repository could make that folder a link to elsewhere, and then it has none.
func (c *Chats) ownFiles(dir, suffix string) []workspace.Path {
	folder, err := c.ws.Resolve(dir)
	if err != nil || folder.Rel() != dir {
		return nil
	}
	return c.filesIn(folder, suffix)
}

// filesIn lists a folder's files with this suffix, most recently changed first.
func (c *Chats) filesIn(folder workspace.Path, suffix string) []workspace.Path {
	entries, _ := c.ws.Entries(folder)
	var files []workspace.Path
	modified := map[string]time.Time{}
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
			file := folder.Child(entry.Name())
			files = append(files, file)
			modified[file.Real] = info.ModTime()
		}
	}
	slices.SortStableFunc(files, func(a, b workspace.Path) int { return modified[b.Real].Compare(modified[a.Real]) })
	return files
}

// showFile asks the editor to show a file. Where it will not, the user is told the file's name.
func (c *Chats) showFile(uri string, cursor *text.Position) (shown bool) {
	ctx := c.session.Context()
	shown = c.editor.Show(ctx, uri, cursor)
	if !shown && ctx.Err() == nil {
		c.session.Tell(session.LevelInfo, "Open "+workspace.RealOf(uri, false))
	}
	return shown
}
