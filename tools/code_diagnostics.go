package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	maxDiagnostics = 100
	// An edit waits this long for diagnostics, once before it and once after.
	editCheckTimeout = 4 * time.Second
	maxCheckedFiles  = 20
)

func codeDiagnostics() *Tool {
	return define(Tool{
		name:        "code_diagnostics",
		title:       "Check diagnostics",
		description: "Get the editor's errors and warnings.",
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
		files, err := askLanguage(ctx, func(ctx context.Context) ([]agentproto.FileDiagnostics, error) {
			return env.Language.Diagnostics(ctx, uris)
		})
		if err != nil {
			return Result{}, err
		}
		files = slices.DeleteFunc(files, func(f agentproto.FileDiagnostics) bool {
			return scope != "" && !workspace.Within(scope, workspace.RealOf(f.URI, true))
		})
		return showDiagnostics(env, files), nil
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

func showDiagnostics(env *Env, files []agentproto.FileDiagnostics) Result {
	problems, pending := problemsOf(env, files)
	lines, message := problemLines(problems), "Found "+count(len(problems), "diagnostic", "diagnostics")
	switch {
	case len(pending) > 0:
		message = "No answer yet from a language server for " + workspace.ListNames(pending)
		lines = append(lines, message+". Try again later, or run the build.")
	case len(problems) == 0:
		message = "No diagnostics"
		lines = []string{"No diagnostics. That covers only the files that the editor's language servers have looked at."}
	}
	return success(message, strings.Join(lines, "\n"), map[string]any{
		"diagnostics": problems[:min(len(problems), maxDiagnostics)], "pending": pending, "wasTruncated": len(problems) > maxDiagnostics,
	})
}

// WatchErrors notes the errors of the files that are about to change. The function that it
// returns says, once they have, which errors are new.
func WatchErrors(ctx context.Context, env *Env, changes []workspace.Change) func() string {
	var existing, all []string
	for _, c := range changes {
		if c.After.Kind != workspace.File || len(all) == maxCheckedFiles || !env.MayQuote(c.Path) || c.Path.Rel() == "" {
			continue
		}
		uri := env.Workspace.URI(c.Path.Real)
		all = append(all, uri)
		if c.Before.Kind == workspace.File {
			existing = append(existing, uri)
		}
	}
	if len(all) == 0 || !env.Language.Flags().Diagnostics {
		return func() string { return "" }
	}
	errorsIn := func(uris []string) (found []problem, settled bool) {
		ctx, cancel := context.WithTimeout(ctx, editCheckTimeout)
		defer cancel()
		files, err := env.Language.Diagnostics(ctx, uris)
		problems, pending := problemsOf(env, files)
		return slices.DeleteFunc(problems, func(p problem) bool { return p.Severity != "error" }), err == nil && len(pending) == 0
	}
	before, knownBefore := errorsIn(existing)
	return func() string {
		after, known := errorsIn(all)
		// An edit moves lines, so an old error is also recognised by its file and message alone.
		for _, old := range before {
			sameError := func(p problem) bool { return p.Path == old.Path && p.Message == old.Message }
			i := slices.Index(after, old)
			if i < 0 {
				i = slices.IndexFunc(after, sameError)
			}
			if i >= 0 {
				after = slices.Delete(after, i, i+1)
			}
		}
		switch {
		case len(after) > 0 && knownBefore:
			return "This change introduced errors:\n" + strings.Join(problemLines(after), "\n")
		case len(after) > 0:
			return "Errors after this change, which may have been there before:\n" + strings.Join(problemLines(after), "\n")
		case !known:
			return "No answer yet from a language server, so this change is unchecked."
		}
		return ""
	}
}
