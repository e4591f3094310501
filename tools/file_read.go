package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agent-ls/internal/llm"
	"agent-ls/internal/notebook"
	"agent-ls/internal/picture"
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
		description: "Read a file, image or notebook; also a dependency's source. Each line starts with its number and a tab.",
		category:    "filesystem",
		tags:        []string{"file", "read"},
		action:      policy.Read,
		available:   always,
	}, prepareRead)
}

type readArgs struct {
	Path string `json:"path"`
	// Lines count from 1, but models often ask for the start of a file with 0.
	Offset int `json:"offset,omitzero" jsonschema:"First line"`
	Limit  int `json:"limit,omitzero" min:"1" jsonschema:"Line count"`
	// A model always gets line numbers.
	LineNumbers bool `json:"line_numbers,omitzero" offer:"no"`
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
		return read(ctx, env, p, lineRequest{
			offset: max(args.Offset, 1), limit: args.Limit, room: env.room(maxReadBytes), numbered: args.LineNumbers || env.Model != nil,
		})
	}
	return env.Workspace.RequireFile(p, node)
}

func read(ctx context.Context, env *Env, p workspace.Path, want lineRequest) (Result, error) {
	limit := int64(maxLoadedForRead)
	if env.Model != nil && (notebook.HasExtension(p.Name) || picture.HasExtension(p.Name)) {
		// Neither can be read in parts.
		limit = workspace.MaxFileBytes
	}
	node, err := env.Workspace.LoadUpTo(p, limit)
	if err == nil {
		err = env.Workspace.RequireFile(p, node)
	}
	if err != nil {
		return Result{}, err
	}
	var result Result
	if node.Loaded {
		result, err = readLoaded(ctx, env, p, node, want)
	} else {
		result, err = readStreamed(ctx, env, p, node, want)
	}
	switch {
	case !errors.Is(err, text.ErrBinary):
		return result, err
	case env.Model != nil && picture.Is(node.Data):
		return showImage(env, p.Name, node.Data)
	}
	return Result{}, errBinary(p, node.Size)
}

func readLoaded(ctx context.Context, env *Env, p workspace.Path, node workspace.Node, want lineRequest) (Result, error) {
	content, _, err := node.Text()
	if err != nil {
		return Result{}, err
	}
	shown, legend := strings.TrimPrefix(content, "\uFEFF"), ""
	if env.Model != nil {
		if book := asNotebook(p, content); book != nil {
			shown, legend = book.Cells(), book.Legend()
			want.room = max(want.room-len(legend), 1)
		}
	}
	part, err := readLines(ctx, strings.NewReader(shown), want)
	result := showExcerpt(p, node, part, want.numbered, SumOf(content))
	if legend != "" {
		result.Content = strings.TrimLeft(strings.TrimSuffix(result.Content, "\n")+"\n"+legend, "\n")
	}
	return result, err
}

func readStreamed(ctx context.Context, env *Env, p workspace.Path, node workspace.Node, want lineRequest) (Result, error) {
	file, err := env.Workspace.Open(p)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	source, err := text.NewReader(file)
	if err != nil {
		return Result{}, err
	}
	part, err := readLines(ctx, source, want)
	return showExcerpt(p, node, part, want.numbered, ""), err
}

// showExcerpt words the result of a read. sum is that of the whole file, where it is known.
func showExcerpt(p workspace.Path, node workspace.Node, part excerpt, numbered bool, sum string) Result {
	result := success(part.message(p.Name), part.text+part.note(node, numbered), map[string]any{
		"path": p.Name, "size": node.Size, "startLine": part.startLine, "endLine": part.endLine,
		"totalLines": part.totalLines, "wasTruncated": part.cut, "unsaved": node.Unsaved,
	})
	result.read = &reading{p.Real, sum, part}
	return result
}

func showImage(env *Env, name string, data []byte) (Result, error) {
	if env.Model.TextOnly {
		return Result{}, failed("%s is an image, and this model cannot see images. Ask the user to describe it.", name)
	}
	image, size, err := picture.Fit(data)
	if err != nil {
		return Result{}, failed("The image %s cannot be shown: %v.", name, err)
	}
	result := success(fmt.Sprintf("Read the image %s (%s)", name, size), "", nil)
	result.Images = []llm.Image{image}
	return result, nil
}
