package complete

import (
	"path/filepath"
	"slices"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// gate decides which documents may be sent. Nobody is asked, so in doubt it refuses. Each request has a gate of its
// own, so that a new line in a .gitignore holds from the next keystroke.
type gate struct {
	ws                 *workspace.Workspace
	isSecret, isDenied func(rel string) bool
	ignoreTests        map[workspace.Folder]func(rel string, isDir bool) bool
}

func newGate(ws *workspace.Workspace, deny []policy.Rule) *gate {
	g := &gate{ws: ws, isSecret: ws.SecretTest(), isDenied: policy.Unreadable(deny), ignoreTests: map[workspace.Folder]func(string, bool) bool{}}
	forbidsAllReading := slices.ContainsFunc(deny, func(rule policy.Rule) bool { return rule.Pattern == "" && rule.Names("file_read") })
	if forbidsAllReading || g.isDenied == nil {
		g.isDenied = func(string) bool { return forbidsAllReading }
	}
	return g
}

// admit returns the name under which a document may be sent.
func (g *gate) admit(doc workspace.Place) (name string, allowed bool) {
	spelled, isFile := workspace.FilePath(doc.URI)
	if !isFile {
		return "", false
	}
	p, err := g.ws.Resolve(spelled)
	// With --unconfined, Resolve accepts any path. And if a link has been changed, the buffer still holds the old file's text.
	if err != nil || !slices.Contains(g.ws.Folders(), p.Folder()) || !strings.EqualFold(p.Real, doc.Real) {
		return "", false
	}
	// Both the link's name and its target count, in every folder that they lie in, as folders can be nested.
	for _, folder := range g.ws.Folders() {
		for _, rel := range slices.Compact([]string{within(folder.Dir, spelled), within(folder.Real, spelled), within(folder.Real, p.Real)}) {
			if rel != "" && g.keepsBack(folder, rel) {
				return "", false
			}
		}
	}
	return g.ws.LabelOf(p), !g.ws.IsSecret(p) && !g.isDenied(p.Name)
}

// keepsBack also holds for a chat file, which can quote any file that the user has let the agent read.
func (g *gate) keepsBack(folder workspace.Folder, rel string) bool {
	if g.isSecret(rel) || g.isDenied(rel) || workspace.IsChat(rel) {
		return true
	}
	if g.ignoreTests[folder] == nil {
		g.ignoreTests[folder] = search.IgnoreTest(folder.Real)
	}
	return g.ignoreTests[folder](rel, false)
}

// within returns a path relative to dir, with slashes, or "" if it lies elsewhere.
func within(dir, path string) string {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !workspace.Within(dir, path) {
		return ""
	}
	return filepath.ToSlash(rel)
}
