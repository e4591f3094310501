package tools

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/language"
	"agent-ls/internal/shell"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// A language server that has just started can take this long to answer.
const languageTimeout = 30 * time.Second

// These are declared in package language. Programs outside this module know them by these names.
type (
	Language = language.Servers
	Finding  = language.Finding
	FileEdit = language.FileEdit
	TextEdit = language.TextEdit
)

func canLookUp(env *Env) bool { return env.hasFolders() && env.Language.Flags().Lookup }

// servers are the language servers, with the time limit of a code tool.
func (e *Env) servers() language.Combined { return language.Within(e.Language, languageTimeout) }

// errNoAnswer words the failure of a request. A missing answer is an error, so that the model never takes it for "none found".
func errNoAnswer(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return failed("No answer yet from the editor's language servers. Try again later, or use another tool.")
	}
	return failed("No answer from a language server: %s. Use another tool.", describeFailure(err))
}

func describeFailure(err error) string {
	return oneLine(strings.ReplaceAll(strings.TrimSuffix(err.Error(), "."), "\n", "; "))
}

// ReadingPolicy returns the sandbox's policy for a program that reads the workspace with no question asked.
// The secrets are hidden from it, and so are the files that a rule forbids reading.
func ReadingPolicy(ctx context.Context, env *Env) (shell.Policy, error) {
	if env.Workspace.Unconfined() {
		return shell.Policy{Folders: realFolders(env.Workspace), Env: shell.WithLoginPath(env.Shell.Environ())}, nil
	}
	run := &commandRun{Shell: env.Shell, ws: env.Workspace, unreviewed: true, unreadable: env.Unreadable}
	err := run.setPolicy(ctx)
	return run.command.Policy, err
}

// symbolOnLine names a place in the way that a model can: it knows lines, but cannot count columns.
type symbolOnLine struct {
	path   string
	line   int // from 1
	symbol string
}

// locate finds the symbol's exact position, and declares that the call reads its file.
func (s symbolOnLine) locate(env *Env, plan *Plan) (uri string, at text.Position, err error) {
	p, err := env.Workspace.ResolveToRead(s.path)
	if err != nil {
		return "", at, err
	}
	plan.reads(env.Workspace, p)
	plan.line = s.line
	f, err := env.loadText(p)
	if err != nil {
		return "", at, err
	}
	rope, line := text.NewRope(f.text, false), s.line-1
	column := indexOfName(rope.Line(line), s.symbol)
	if column >= 0 {
		return env.Workspace.URI(p.Real), rope.Position(rope.LineStart(line)+column, env.Workspace.Unit()), nil
	}
	if !env.MayQuote(p) {
		return "", at, failed("%s is a secret file. Use file_read.", p.Name)
	}
	return "", at, workspace.Errorf(agentproto.CodeNotFound, "%q is not on line %d of %s, which is %q. Find its line with file_search.",
		s.symbol, line+1, p.Name, text.Cut(rope.Line(line), 200))
}

// indexOfName returns the index of a name that stands as a whole word, or -1. For a qualified
// name such as pkg.Func, it returns the index of the last part.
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

// mayShow resolves a URI from a language server, and reports whether the model may see that file's text unasked.
func (e *Env) mayShow(uri string) (workspace.Path, bool) {
	name, _ := workspace.FilePath(uri)
	p, err := e.Workspace.ResolveToRead(name)
	return p, name != "" && err == nil && e.MayQuote(p)
}
