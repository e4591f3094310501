package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	maxReadBytes = 100 << 10
	// The most that a search or a listing gives.
	maxListingBytes = 1000 << 10
	// A larger file is streamed up to the wanted lines.
	maxLoadedForRead = 4 << 20
)

func fileRead() *Tool {
	return define(Tool{
		name:        "file_read",
		title:       "Read file",
		description: "Read a text file, unsaved changes included. Gives up to 100 KB.",
		category:    "filesystem",
		tags:        []string{"file", "read"},
		action:      policy.Read,
		available:   always,
	}, prepareRead)
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero" min:"1" jsonschema:"First line"`
	Limit  int    `json:"limit,omitzero" min:"1" jsonschema:"Number of lines"`
}

func prepareRead(_ context.Context, env *Env, args readArgs, plan *Plan) error {
	plan.Summary = fmt.Sprintf("Read '%s'", args.Path)
	p, err := env.resolveDocument(args.Path)
	if err != nil {
		return err
	}
	plan.reads(env.Workspace, p)
	plan.line = args.Offset
	node, err := env.Workspace.Stat(p)
	if err != nil {
		return err
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		return read(ctx, env, p, max(args.Offset, 1), args.Limit)
	}
	return env.Workspace.RequireFile(p, node)
}

func read(ctx context.Context, env *Env, p workspace.Path, offset, limit int) (Result, error) {
	node, err := env.Workspace.LoadUpTo(p, maxLoadedForRead)
	if err == nil {
		err = env.Workspace.RequireFile(p, node)
	}
	if err != nil {
		return Result{}, err
	}
	var source io.Reader
	sum := ""
	if node.Loaded {
		var content string
		content, _, err = node.Text()
		source, sum = strings.NewReader(strings.TrimPrefix(content, "\uFEFF")), SumOf(content)
	} else {
		var file io.ReadCloser
		file, err = env.Workspace.Open(p)
		if err != nil {
			return Result{}, err
		}
		defer file.Close()
		source, err = text.NewReader(file)
	}
	var part excerpt
	if err == nil {
		part, err = readLines(ctx, source, offset, limit, env.room(maxReadBytes))
	}
	if errors.Is(err, text.ErrBinary) {
		return Result{}, errBinary(p, node.Size)
	} else if err != nil {
		return Result{}, err
	}
	result := success(part.message(p.Name), part.text+part.note(node), map[string]any{
		"path": p.Name, "size": node.Size, "startLine": part.startLine, "endLine": part.endLine,
		"wasTruncated": part.cut, "unsaved": node.Unsaved,
	})
	result.read = &reading{p.Real, sum, part}
	return result, nil
}

// excerpt is a run of a file's lines.
type excerpt struct {
	text               string
	startLine, endLine int
	// more says that the file goes on. cut says that the excerpt ended for lack of room, and cutWithinLine
	// that even its first line did not fit.
	more, cut, cutWithinLine bool
}

// readLines returns up to limit lines from the line offset on, in at most room bytes. A limit of 0 means all.
// A long line is read in pieces, so that it never has to fit in memory.
func readLines(ctx context.Context, source io.Reader, offset, limit, room int) (excerpt, error) {
	reader := bufio.NewReaderSize(source, 32<<10)
	part := excerpt{startLine: offset}
	var kept []byte
	for line, lineStart, inLine := 1, 0, false; ctx.Err() == nil; {
		piece, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
		switch {
		case len(piece) == 0 && part.endLine < offset && offset > 1:
			return part, fault("offset", faultRange, "is %d, but the file has %s", offset, count(part.endLine, "line", "lines"))
		case len(piece) == 0, !inLine && limit > 0 && line >= offset+limit:
			part.text, part.more = string(kept), len(piece) > 0
			return part, nil
		case line >= offset && len(kept)+len(piece) > room:
			part.more, part.cut, part.cutWithinLine = true, true, line == offset
			part.text, part.endLine = string(kept[:lineStart]), line-1
			if part.cutWithinLine {
				part.text, part.endLine = text.Cut(string(append(kept, piece...)), room), line
			}
			return part, nil
		case line >= offset:
			kept = append(kept, piece...)
		}
		part.endLine, inLine = line, piece[len(piece)-1] != '\n'
		if !inLine {
			line, lineStart = line+1, len(kept)
		}
	}
	return part, ctx.Err()
}

func (e excerpt) message(name string) string {
	switch {
	case e.endLine == 0:
		return "Read " + name + ", which is empty"
	case e.startLine == 1 && !e.more:
		return fmt.Sprintf("Read %s (%s)", name, count(e.endLine, "line", "lines"))
	}
	return fmt.Sprintf("Read %s (lines %d-%d)", name, e.startLine, e.endLine)
}

func (e excerpt) note(node workspace.Node) (note string) {
	if node.Diverged {
		note = "\n[Conflict: this is the unsaved buffer, and the file has since changed on disk too.]"
	}
	switch {
	case e.cutWithinLine:
		note += fmt.Sprintf("\n[Truncated within line %d, which is too long. Use file_search to see parts of it, or offset=%d to read on after it.]",
			e.endLine, e.endLine+1)
	case e.cut:
		note += fmt.Sprintf("\n[Truncated after line %d. Use offset=%d to read on.]", e.endLine, e.endLine+1)
	}
	if strings.HasSuffix(e.text, "\n") {
		return strings.TrimPrefix(note, "\n")
	}
	return note
}
