package tools

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// A cold language server can take this long.
const languageTimeout = 30 * time.Second

// Language is what the editor's other language servers know. Positions are in the workspace's unit.
type Language interface {
	Flags() agentproto.ClientFlags
	// Diagnostics with no URIs covers every file.
	Diagnostics(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error)
	// Lookup is of the kind "definition", "references" or "hover".
	Lookup(ctx context.Context, kind, uri string, at text.Position) ([]Finding, error)
	// Symbols lists those of a document or, with no URI, those of the workspace that match a query.
	Symbols(ctx context.Context, uri, query string) ([]Finding, error)
	Rename(ctx context.Context, uri string, at text.Position, newName string) ([]FileEdit, error)
}

// Finding is a place, a text, or both.
type Finding struct {
	URI  string
	Line int // from 0
	Text string
}

// FileEdit is edits of one file or, with NewURI, its move.
type FileEdit struct {
	URI, NewURI string
	Edits       []TextEdit
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   text.Range `json:"range"`
	NewText string     `json:"newText"`
}

func canLookUp(env *Env) bool { return env.hasFolders() && env.Language.Flags().Lookup }

// askLanguage bounds a request, and never lets a missing answer pass for an empty one.
func askLanguage[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	bounded, cancel := context.WithTimeout(ctx, languageTimeout)
	defer cancel()
	answer, err := ask(bounded)
	switch {
	case err == nil || ctx.Err() != nil:
		return answer, err
	case errors.Is(err, context.DeadlineExceeded):
		return answer, failed("No answer yet from the editor's language servers. Try again later, or use another tool.")
	}
	return answer, failed("No answer from the editor's language servers: %s. Use another tool.", oneLine(err.Error()))
}

// locateSymbol finds a name on a line, as models cannot count columns.
func locateSymbol(env *Env, a args, plan *Plan) (uri string, at text.Position, err error) {
	p, err := env.Workspace.Resolve(a.str("path"))
	if err != nil {
		return "", at, err
	}
	plan.reads(env.Workspace, p)
	f, err := env.loadText(p)
	if err != nil {
		return "", at, err
	}
	rope, line := text.NewRope(f.text, false), a.num("line")-1
	column := indexOfName(rope.Line(line), a.str("symbol"))
	if column >= 0 {
		return env.Workspace.URI(p.Real), rope.Position(rope.LineStart(line)+column, env.Workspace.Unit()), nil
	}
	if !env.MayQuote(p) {
		return "", at, failed("%s is a secret file. Use file_read.", p.Name)
	}
	return "", at, workspace.Errorf(agentproto.CodeNotFound, "%q is not on line %d of %s, which is %q. Find its line with file_search.",
		a.str("symbol"), line+1, p.Name, text.Cut(rope.Line(line), 200))
}

// indexOfName returns where a whole name stands; for a qualified one, where its last part does.
func indexOfName(line, name string) int {
	isPart := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	lastPart := strings.LastIndexAny(strings.TrimRight(name, ".:"), ".:") + 1
	for from := 0; ; {
		i := strings.Index(line[from:], name)
		if i < 0 {
			return -1
		}
		i += from
		before, _ := utf8.DecodeLastRuneInString(line[:i])
		after, _ := utf8.DecodeRuneInString(line[i+len(name):])
		if !isPart(before) && !isPart(after) {
			return i + lastPart
		}
		from = i + 1
	}
}

// mayShow resolves a URI whose text the model may see unasked.
func (e *Env) mayShow(uri string) (workspace.Path, bool) {
	name, _ := workspace.FilePath(uri)
	p, err := e.Workspace.Resolve(name)
	return p, name != "" && err == nil && e.MayQuote(p)
}
