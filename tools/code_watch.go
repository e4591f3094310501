package tools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/language"
	"agent-ls/internal/workspace"
)

const (
	// An edit waits this long for diagnostics, once before it and once after.
	editCheckTimeout = 4 * time.Second
	maxCheckedFiles  = 20
)

// WatchErrors notes the errors of the files that are about to change, and of those that depend on them. The function
// that it returns says, once they have changed, which errors are new.
func WatchErrors(ctx context.Context, env *Env, changes []workspace.Change) func() string {
	servers := language.Within(env.Language, editCheckTimeout)
	uris := filesToCheck(env, servers, changes)
	if len(uris) == 0 || !servers.Flags().Diagnostics {
		return func() string { return "" }
	}
	before := checkForErrors(ctx, env, servers, uris)
	return func() string {
		after := checkForErrors(ctx, env, servers, uris)
		var lines []string
		switch added := after.without(before.errors); {
		case len(added) > 0 && before.isComplete && isSubset(after.Sources, before.Sources):
			lines = append([]string{"This change introduced errors:"}, problemLines(added)...)
		case len(added) > 0:
			lines = append([]string{"Errors after this change, which may have been there before:"}, problemLines(added)...)
		}
		switch err := errors.Join(after.Failures...); {
		case err != nil && !errors.Is(err, context.DeadlineExceeded) && len(lines) > 0:
			lines = append(lines, "Not all was checked: "+describeFailure(err)+".")
		case err != nil && !errors.Is(err, context.DeadlineExceeded):
			lines = append(lines, "This change is unchecked: "+describeFailure(err)+".")
		case !after.isComplete && len(lines) == 0:
			lines = append(lines, "No answer yet from a language server, so this change is unchecked.")
		}
		return strings.Join(append(lines, omissionsOf(after.Report)...), "\n")
	}
}

// filesToCheck returns the files that a change writes. Those that it removes count too where a server of our own can
// check the files that needed them.
func filesToCheck(env *Env, servers language.Combined, changes []workspace.Change) (uris []string) {
	add := func(p workspace.Path) {
		if len(uris) < maxCheckedFiles && env.MayQuote(p) && p.Rel() != "" {
			uris = append(uris, env.Workspace.URI(p.Real))
		}
	}
	for _, c := range changes {
		if c.After.Kind == workspace.File || c.Before.Kind == workspace.File && servers.HasOwnServerFor(c.Path.Real) {
			add(c.Path)
		}
		if c.From != nil && c.Before.Kind == workspace.File && servers.HasOwnServerFor(c.From.Real) {
			add(*c.From)
		}
	}
	return uris
}

// errorCheck is the errors at one moment.
type errorCheck struct {
	language.Report
	errors []problem
	// isComplete says that every server that was asked has answered.
	isComplete bool
}

func checkForErrors(ctx context.Context, env *Env, servers language.Combined, uris []string) errorCheck {
	report := servers.Check(ctx, language.Query{URIs: uris})
	problems, pending := problemsOf(env, report.Files)
	return errorCheck{
		Report: report, errors: slices.DeleteFunc(problems, func(p problem) bool { return p.Severity != "error" }),
		isComplete: len(report.Failures) == 0 && len(pending) == 0,
	}
}

// without returns the errors that are not among the old ones. An edit moves lines, so an old error is also recognised
// by its file and message alone.
func (c errorCheck) without(old []problem) []problem {
	added := slices.Clone(c.errors)
	for _, known := range old {
		i := slices.Index(added, known)
		if i < 0 {
			i = slices.IndexFunc(added, func(p problem) bool { return p.Path == known.Path && p.Message == known.Message })
		}
		if i >= 0 {
			added = slices.Delete(added, i, i+1)
		}
	}
	return added
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
