package language

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// Combined asks the editor's servers, and servers of our own for what those leave out.
type Combined struct {
	Editor Servers
	// Own is nil where no server may be started.
	Own *Host
	// Wait is how long the servers get to answer. The time that the user takes over a question does not count.
	Wait time.Duration
}

// Within returns servers with a time limit.
func Within(servers Servers, wait time.Duration) Combined {
	c, isCombined := servers.(Combined)
	if !isCombined {
		c = Combined{Editor: servers}
	}
	c.Wait = wait
	return c
}

func (c Combined) Flags() agentproto.ClientFlags {
	flags := c.Editor.Flags()
	if flags.Diagnostics && flags.Lookup {
		return flags
	}
	if slices.ContainsFunc(c.programs(), func(p Program) bool { return p.Path != "" }) {
		flags.Diagnostics, flags.Lookup = true, true
	}
	return flags
}

func (c Combined) programs() []Program {
	if c.Own == nil {
		return nil
	}
	return c.Own.Programs()
}

// HasOwnServerFor reports whether a server that we can start is installed for a file.
func (c Combined) HasOwnServerFor(path string) bool {
	p, _ := programFor(c.programs(), path)
	return p.Path != ""
}

func (c Combined) Diagnostics(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error) {
	report := c.Check(ctx, Query{URIs: uris})
	return report.Files, errors.Join(report.Failures...)
}

// editorFirst puts a question to the editor's servers and, if they have no answer, to ours. own gets the time that is left.
func editorFirst[T any](ctx context.Context, c Combined, editor func(context.Context) ([]T, error), own func(Combined) ([]T, error)) ([]T, error) {
	if !c.Editor.Flags().Lookup {
		return own(c)
	}
	bounded, cancel := context.WithTimeout(ctx, c.Wait)
	defer cancel()
	answer, err := editor(bounded)
	if len(answer) > 0 || bounded.Err() != nil {
		return answer, err
	}
	deadline, _ := bounded.Deadline()
	c.Wait = time.Until(deadline)
	ours, errOwn := own(c)
	switch {
	case errOwn == nil:
		return ours, nil
	case errors.Is(errOwn, errNoServer):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; %w", err, errOwn)
	}
	return nil, errOwn
}

var errNoServer = errors.New("no server is installed for this kind of file")

// askAbout runs work with the server of a file, once that has the file open and is up to date.
func (c Combined) askAbout(ctx context.Context, real string, work func(context.Context, *server) error) error {
	p, _ := programFor(c.programs(), real)
	s, _, err := c.Own.start(ctx, p)
	if err != nil {
		return err
	}
	return s.use(ctx, c.Wait, func(ctx context.Context) error {
		if err := s.sync(ctx, c.Own, []string{real}); err != nil {
			return err
		}
		if s.open[real] == nil {
			return errors.New("it is not given secret, binary or very large files")
		}
		if err := s.awaitProject(ctx, c.Own, real); err != nil {
			return err
		}
		return work(ctx, s)
	})
}

// position converts a position in an open document from the workspace's unit to the server's.
func (s *server) position(real string, at text.Position) text.Position {
	return convert(text.NewRope(s.open[real].text, false), at, s.ws.Unit(), s.unit)
}

func (c Combined) Lookup(ctx context.Context, kind, uri string, at text.Position) ([]Finding, error) {
	real := workspace.RealOf(uri, true)
	editor := func(ctx context.Context) ([]Finding, error) { return c.Editor.Lookup(ctx, kind, uri, at) }
	return editorFirst(ctx, c, editor, func(c Combined) (findings []Finding, err error) {
		err = c.askAbout(ctx, real, func(ctx context.Context, s *server) (err error) {
			findings, err = requester(s.request).Lookup(ctx, kind, workspace.FileURI(real), s.position(real, at))
			return err
		})
		return findings, err
	})
}

func (c Combined) Rename(ctx context.Context, uri string, at text.Position, newName string) ([]FileEdit, error) {
	real := workspace.RealOf(uri, true)
	editor := func(ctx context.Context) ([]FileEdit, error) { return c.Editor.Rename(ctx, uri, at, newName) }
	return editorFirst(ctx, c, editor, func(c Combined) (files []FileEdit, err error) {
		err = c.askAbout(ctx, real, func(ctx context.Context, s *server) (err error) {
			files, err = s.rename(ctx, c.Own, real, s.position(real, at), newName)
			return err
		})
		return files, err
	})
}

func (c Combined) Symbols(ctx context.Context, uri, query string) ([]Finding, error) {
	editor := func(ctx context.Context) ([]Finding, error) { return c.Editor.Symbols(ctx, uri, query) }
	return editorFirst(ctx, c, editor, func(c Combined) (findings []Finding, err error) {
		if uri == "" {
			return c.workspaceSymbols(ctx, query)
		}
		real := workspace.RealOf(uri, true)
		err = c.askAbout(ctx, real, func(ctx context.Context, s *server) (err error) {
			findings, err = requester(s.request).Symbols(ctx, workspace.FileURI(real), query)
			return err
		})
		return findings, err
	})
}

// workspaceSymbols asks the server of each language that has a file with the query in it. Opening that file has the server load its project.
func (c Combined) workspaceSymbols(ctx context.Context, query string) ([]Finding, error) {
	programs := InUse(c.programs())
	if len(programs) == 0 {
		return nil, errNoServer
	}
	findings, failures := make([][]Finding, len(programs)), make([]error, len(programs))
	iter.Iterator[Program]{MaxGoroutines: len(programs)}.ForEachIdx(programs, func(i int, p *Program) {
		real, err := c.Own.fileWith(ctx, p.kind, query)
		failures[i] = err
		if real != "" {
			failures[i] = c.askAbout(ctx, real, func(ctx context.Context, s *server) (err error) {
				findings[i], err = requester(s.request).Symbols(ctx, "", query)
				return err
			})
		}
	})
	all, err := slices.Concat(findings...), errors.Join(failures...)
	if len(all) > 0 && err != nil {
		return append([]Finding{{Text: "Incomplete: " + err.Error()}}, all...), nil
	}
	return all, err
}
