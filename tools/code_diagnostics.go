package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/language"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const maxDiagnostics = 100

func codeDiagnostics() *Tool {
	return define(Tool{
		name:        "code_diagnostics",
		title:       "Check diagnostics",
		description: "Get language servers' errors.",
		category:    "code",
		tags:        []string{"code", "read", "diagnostics"},
		action:      policy.Search,
		available:   func(env *Env) bool { return env.hasFolders() && env.Language.Flags().Diagnostics },
	}, prepareDiagnostics)
}

type diagnosticsArgs struct {
	Path string `json:"path,omitzero"`
}

func prepareDiagnostics(_ context.Context, env *Env, args diagnosticsArgs, plan *Plan) error {
	plan.Summary = "Check diagnostics" + inPath(args.Path)
	var uris []string
	scope := ""
	if args.Path != "" {
		p, err := env.Workspace.Resolve(args.Path)
		if err != nil {
			return err
		}
		plan.lists(env.Workspace, p)
		scope = p.Real
		if node, _ := env.Workspace.Stat(p); node.Kind != workspace.Dir {
			if err := env.Workspace.RequireFile(p, node); err != nil {
				return err
			}
			uris = []string{env.Workspace.URI(p.Real)}
			if !env.MayQuote(p) {
				return failed("%s is a secret file, and its diagnostics could quote it. Use file_read.", p.Name)
			}
		}
	}
	plan.Run = func(ctx context.Context) (Result, error) {
		report := env.servers().Check(ctx, language.Query{URIs: uris, Below: scope, SkipImporters: true})
		hasAnswer := len(report.Sources) > 0 || slices.ContainsFunc(report.Files, func(f agentproto.FileDiagnostics) bool { return len(f.Diagnostics) > 0 })
		if len(report.Failures) > 0 && !hasAnswer || ctx.Err() != nil {
			return Result{}, errNoAnswer(ctx, errors.Join(report.Failures...))
		}
		if len(report.Files) == 0 && len(report.Sources) == 0 && !env.servers().Editor.Flags().Diagnostics {
			return Result{}, failed("No language server covers %s, so nothing was checked. Run the build.", cmp.Or(oneLine(args.Path), "these files"))
		}
		report.Files = slices.DeleteFunc(report.Files, func(f agentproto.FileDiagnostics) bool {
			return scope != "" && !workspace.Within(scope, workspace.RealOf(f.URI, true))
		})
		return showDiagnostics(env, report), nil
	}
	return nil
}

// problem is a diagnostic as the model gets it.
type problem struct {
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// problemsOf lists the diagnostics that the model may see, worst first, and the files for which no server has answered yet.
func problemsOf(env *Env, files []agentproto.FileDiagnostics) (problems []problem, pending []string) {
	severities := []string{"error", "error", "warning", "info", "hint"}
	for _, file := range files {
		p, ok := env.mayShow(file.URI)
		if !ok {
			continue
		}
		if file.Pending {
			pending = append(pending, p.Name)
		}
		for _, d := range file.Diagnostics {
			severity := severities[min(max(d.Severity, 0), len(severities)-1)]
			problems = append(problems, problem{p.Name, d.Range.Start.Line + 1, severity, oneLine(text.Cut(string(d.Message), 500))})
		}
	}
	slices.SortStableFunc(problems, func(a, b problem) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	return problems, pending
}

func problemLines(problems []problem) []string {
	var lines []string
	for _, p := range problems[:min(len(problems), maxDiagnostics)] {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", p.Path, p.Line, p.Severity, p.Message))
	}
	if len(problems) > maxDiagnostics {
		lines = append(lines, fmt.Sprintf("[%d more. Use code_diagnostics with a path.]", len(problems)-maxDiagnostics))
	}
	return lines
}

func showDiagnostics(env *Env, report language.Report) Result {
	problems, pending := problemsOf(env, report.Files)
	lines, message := problemLines(problems), "Found "+count(len(problems), "diagnostic", "diagnostics")
	switch {
	case len(pending) > 0:
		message = "No answer yet from a language server for " + workspace.ListNames(pending)
		lines = append(lines, message+". Try again later, or run the build.")
	case len(problems) == 0 && len(report.Sources) > 0:
		message = "No diagnostics from " + strings.Join(report.Sources, ", ")
		lines = []string{message + "."}
	case len(problems) == 0:
		message = "No diagnostics"
		lines = []string{"No diagnostics. That covers only the files that the editor's language servers have looked at."}
	}
	if len(report.Failures) > 0 {
		lines = append(lines, "Not all was checked: "+describeFailure(errors.Join(report.Failures...))+".")
	}
	lines = append(lines, omissionsOf(report)...)
	return success(message, strings.Join(lines, "\n"), map[string]any{
		"diagnostics": problems[:min(len(problems), maxDiagnostics)], "pending": pending, "wasTruncated": len(problems) > maxDiagnostics,
	})
}

func omissionsOf(report language.Report) (lines []string) {
	for _, omission := range report.Omissions {
		lines = append(lines, oneLine(omission))
	}
	return lines
}
