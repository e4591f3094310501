package session

import (
	"context"
	"sync/atomic"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace/pathmatch"
	"agent-ls/internal/workspace/search"
)

const (
	maxCompletions = 100
	maxKnownPaths  = 200_000
	// pathCacheLife is long enough that one walk of the workspace serves all the keystrokes of one path.
	pathCacheLife = 5 * time.Second
)

// pathCache holds the workspace's paths for a moment.
type pathCache struct{ atomic.Pointer[[]string] }

func (c *pathCache) forget() { c.Store(nil) }

// CompletePath returns the files and folders that best match what the user has typed after an @. Folders end in a slash.
// After the name of an MCP server and a colon, its resources come first.
func (s *Session) CompletePath(ctx context.Context, query string) []string {
	resources := s.completeResource(ctx, query)
	return append(resources, pathmatch.Best(s.allPaths(ctx), query, maxCompletions-len(resources))...)
}

// ResolvePath finds the file or folder that a user or a model means by "path" or "path:3-9".
func (s *Session) ResolvePath(reference string) agentproto.ResolvePathResult {
	return s.agent.ResolvePath(reference)
}

// DescribeAttachments names attachments for the user, each once.
func (s *Session) DescribeAttachments(attachments []Attachment) ([]agentproto.DescribedItem, error) {
	return s.agent.DescribeAttachments(attachments)
}

func (s *Session) allPaths(ctx context.Context) []string {
	if cached := s.paths.Load(); cached != nil {
		return *cached
	}
	folders := s.ws.Folders()
	var trees []search.Tree
	var prefixes []string
	for _, folder := range folders {
		prefixes = append(prefixes, s.ws.LabelPrefix(folder))
		trees = append(trees, search.Tree{Dir: folder.Real, Start: ".", Hidden: s.ws.PrivateIn(folder)})
	}
	files, _, err := search.Find(ctx, trees, "*", false, maxKnownPaths)
	var paths []string
	for _, file := range files {
		paths = append(paths, prefixes[file.Tree]+file.Path)
	}
	paths = pathmatch.WithFolders(paths)
	if err == nil && len(paths) > 0 {
		s.paths.Store(&paths)
		time.AfterFunc(pathCacheLife, s.paths.forget)
	}
	return paths
}
