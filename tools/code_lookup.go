package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxFindings = 200

func codeLookup() *Tool {
	return &Tool{
		name:        "code_lookup",
		title:       "Look up symbol",
		description: "Ask the editor's language server about the symbol on a line. For symbols, give a path, or symbol as a query.",
		category:    "code",
		tags:        []string{"code", "read", "symbol"},
		risk:        agentproto.RiskSafe,
		params: []param{
			{name: "kind", kind: typeString, required: true, enum: []string{"definition", "references", "hover", "symbols"}},
			{name: "path", kind: typeString},
			{name: "line", kind: typeInteger, least: 1},
			{name: "symbol", kind: typeString, description: "Its name"},
		},
		available: canLookUp,
		prepare:   prepareLookup,
	}
}

func prepareLookup(_ context.Context, env *Env, a args, plan *Plan) error {
	kind := a.str("kind")
	plan.Summary = fmt.Sprintf("Look up %s of '%s'", kind, a.str("symbol"))
	prepare := prepareAtSymbol
	if kind == "symbols" {
		prepare = prepareSymbols
	}
	ask, err := prepare(env, a, plan)
	plan.Run = func(ctx context.Context) (Result, error) {
		findings, err := askLanguage(ctx, ask)
		if err != nil {
			return Result{}, err
		}
		return showFindings(env, findings), nil
	}
	return err
}

type question = func(context.Context) ([]Finding, error)

func prepareAtSymbol(env *Env, a args, plan *Plan) (question, error) {
	var missing faults
	for _, name := range []string{"path", "line", "symbol"} {
		if a[name] == nil {
			missing.add(name, faultRequired, "is required for %s", a.str("kind"))
		}
	}
	if missing != nil {
		return nil, missing
	}
	uri, at, err := locateSymbol(env, a, plan)
	return func(ctx context.Context) ([]Finding, error) { return env.Language.Lookup(ctx, a.str("kind"), uri, at) }, err
}

func prepareSymbols(env *Env, a args, plan *Plan) (question, error) {
	uri := ""
	if a.str("path") != "" {
		p, err := env.Workspace.Resolve(a.str("path"))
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
	if uri == "" && a.str("symbol") == "" {
		return nil, fault("symbol", faultRequired, "is required for symbols, unless path names a file")
	}
	return func(ctx context.Context) ([]Finding, error) { return env.Language.Symbols(ctx, uri, a.str("symbol")) }, nil
}

func showFindings(env *Env, findings []Finding) Result {
	if len(findings) == 0 {
		return success("No results", "No results. The language server may still be starting, or not cover this file; file_search always works.", map[string]any{"results": []any{}, "wasTruncated": false})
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
