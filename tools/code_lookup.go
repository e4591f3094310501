package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxFindings = 200

func codeLookup() *Tool {
	return define(Tool{
		name:        "code_lookup",
		title:       "Look up symbol",
		description: "Ask the language server about a symbol on a line. Kind symbols takes a path, or symbol as a query.",
		category:    "code",
		tags:        []string{"code", "read", "symbol"},
		action:      policy.Search,
		available:   canLookUp,
	}, prepareLookup)
}

type lookupArgs struct {
	Kind   string `json:"kind" enum:"definition,references,hover,symbols"`
	Path   string `json:"path,omitzero"`
	Line   int    `json:"line,omitzero" min:"1"`
	Symbol string `json:"symbol,omitzero" jsonschema:"Its name"`
}

func prepareLookup(_ context.Context, env *Env, args lookupArgs, plan *Plan) error {
	kind := args.Kind
	plan.Summary = fmt.Sprintf("Look up %s of '%s'", kind, args.Symbol)
	prepare := prepareAtSymbol
	if kind == "symbols" {
		prepare = prepareSymbols
	}
	ask, err := prepare(env, args, plan)
	plan.Run = func(ctx context.Context) (Result, error) {
		findings, err := ask(ctx)
		if err != nil {
			return Result{}, errNoAnswer(ctx, err)
		}
		return showFindings(env, findings), nil
	}
	return err
}

// lookup is a request that is ready to be sent to the language servers.
type lookup = func(context.Context) ([]Finding, error)

func prepareAtSymbol(env *Env, args lookupArgs, plan *Plan) (lookup, error) {
	var missing faults
	require := func(name string, given bool) {
		if !given {
			missing.add(name, faultRequired, "is required for %s", args.Kind)
		}
	}
	require("path", args.Path != "")
	require("line", args.Line != 0)
	require("symbol", args.Symbol != "")
	if missing != nil {
		return nil, missing
	}
	uri, at, err := symbolOnLine{args.Path, args.Line, args.Symbol}.locate(env, plan)
	return func(ctx context.Context) ([]Finding, error) { return env.servers().Lookup(ctx, args.Kind, uri, at) }, err
}

func prepareSymbols(env *Env, args lookupArgs, plan *Plan) (lookup, error) {
	uri := ""
	if args.Path != "" {
		p, err := env.Workspace.ResolveToRead(args.Path)
		if err != nil {
			return nil, err
		}
		plan.Summary = fmt.Sprintf("Look up symbols of '%s'", p.Name)
		plan.reads(env.Workspace, p)
		if node, _ := env.Workspace.Stat(p); node.Kind != workspace.Dir {
			if err := env.Workspace.RequireFile(p, node); err != nil {
				return nil, err
			}
			uri = env.Workspace.URI(p.Real)
		}
	}
	if uri == "" && args.Symbol == "" {
		return nil, fault("symbol", faultRequired, "is required for symbols, unless path names a file")
	}
	return func(ctx context.Context) ([]Finding, error) { return env.servers().Symbols(ctx, uri, args.Symbol) }, nil
}

func showFindings(env *Env, findings []Finding) Result {
	if len(findings) == 0 {
		const advice = "No results. The language server may still be starting, or not cover this file; file_search always works."
		return success("No results", advice, map[string]any{"results": []any{}, "wasTruncated": false})
	}
	var lines []string
	var results []map[string]any
	texts := map[string]text.Rope{}
	for _, f := range findings[:min(len(findings), maxFindings)] {
		if f.URI == "" {
			lines, results = append(lines, text.Cut(f.Text, maxReadBytes)), append(results, map[string]any{"text": f.Text})
			continue
		}
		p, shown := env.mayShow(f.URI)
		switch {
		case !shown && p.Name == "":
			p.Name = filepath.ToSlash(workspace.RealOf(f.URI, false))
			f.Text = strings.TrimSpace(f.Text + " (outside the workspace; try hover)")
		case !shown:
			f.Text = "(secret)"
		case f.Text == "":
			if _, loaded := texts[p.Real]; !loaded {
				file, _ := env.loadText(p)
				texts[p.Real] = text.NewRope(file.text, false)
			}
			f.Text = strings.TrimSpace(texts[p.Real].Line(f.Line))
		}
		f.Text = text.Cut(f.Text, 500)
		lines = append(lines, fmt.Sprintf("%s:%d:%s", p.Name, f.Line+1, f.Text))
		results = append(results, map[string]any{"path": p.Name, "line": f.Line + 1, "text": f.Text})
	}
	if len(findings) > maxFindings {
		lines = append(lines, fmt.Sprintf("[Truncated: %d more. Use file_search to page through them.]", len(findings)-maxFindings))
	}
	return success("Found "+count(len(findings), "result", "results"), strings.Join(lines, "\n"),
		map[string]any{"results": results, "wasTruncated": len(findings) > maxFindings})
}
