package language

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

const (
	// startTimeout is the least time that a server gets for its first check, which loads the project.
	startTimeout = 15 * time.Second
	// maxOtherFiles is how many files beside those named are given to a server that checks only what it is given.
	maxOtherFiles = 30
)

// Query says which files to check.
type Query struct {
	// URIs name files, which need not exist.
	URIs []string
	// SkipImporters leaves out the files that depend on those, which are otherwise checked too.
	SkipImporters bool
	// Below limits a query with no URIs to a folder, by its Path.Real.
	Below string
}

// Report is the result of a check.
type Report struct {
	Files []agentproto.FileDiagnostics
	// Failures say which servers were missing, slow or dead.
	Failures []error
	// Omissions are sentences that say which files a limit left out.
	Omissions []string
	// Sources name the servers of our own that answered. Two reports can be compared if they have the same.
	Sources []string
}

// share is the part of a check that falls to one server of our own. Its files are given by Path.Real.
type share struct {
	Program
	// named are the files that the query names, and others those that are checked with them.
	named, others []string
	// found may hold a part of the answer even beside an error.
	found map[string][]agentproto.Diagnostic
	err   error
}

// Check gets diagnostics from the editor, and from our own servers where the editor's leave something out.
func (c Combined) Check(ctx context.Context, query Query) Report {
	shares, err := c.divide(ctx, query)
	var tasks conc.WaitGroup
	defer tasks.Wait()
	// A server that is up works while the editor does. Any other is started only if the editor's answer calls for it.
	var waiting []*share
	for _, part := range shares {
		if c.Own.running(part.Program) != nil {
			tasks.Go(func() { c.checkShare(ctx, part) })
		} else {
			waiting = append(waiting, part)
		}
	}
	fromEditor, errEditor := c.askEditor(ctx, query.URIs)
	for _, part := range waiting {
		if part.isLeftOutOf(fromEditor) {
			tasks.Go(func() { c.checkShare(ctx, part) })
		}
	}
	tasks.Wait()
	report := c.merge(fromEditor, shares)
	if !query.SkipImporters && c.missesClosedFiles(query.URIs, answeredFor(fromEditor)) {
		report.Omissions = append(report.Omissions, "Only open files were checked, not closed ones that import this. The build checks all.")
	}
	report.Failures = slices.DeleteFunc(append(report.Failures, err, errEditor), func(err error) bool { return err == nil })
	return report
}

// missesClosedFiles reports whether the editor answered for a file whose language's servers look only at open files,
// and we have no server of our own for the rest.
func (c Combined) missesClosedFiles(uris []string, answered map[string]bool) bool {
	return slices.ContainsFunc(uris, func(uri string) bool {
		real := workspace.RealOf(uri, true)
		needsOpenFiles := slices.ContainsFunc(kinds(), func(k kind) bool { return k.covers(real) && !k.checksClosedFiles })
		return answered[real] && needsOpenFiles && !c.HasOwnServerFor(real)
	})
}

// divide gives each file of a query to its server.
func (c Combined) divide(ctx context.Context, query Query) (shares []*share, err error) {
	programs := c.programs()
	if len(programs) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.Wait)
	defer cancel()
	byExtension := map[string]*share{}
	shareOf := func(real string) *share {
		if byExtension[extensionOf(real)] == nil {
			p, isCovered := programFor(programs, real)
			part := &share{Program: p}
			if i := slices.IndexFunc(shares, func(s *share) bool { return s.name == p.name }); i >= 0 {
				part = shares[i]
			} else if isCovered {
				shares = append(shares, part)
			}
			byExtension[extensionOf(real)] = part
		}
		return byExtension[extensionOf(real)]
	}
	if len(query.URIs) == 0 {
		files, err := c.Own.scan(ctx, func(name string) bool {
			return slices.ContainsFunc(programs, func(p Program) bool { return p.covers(name) })
		})
		for _, real := range newestFirst(files) {
			if query.Below == "" || workspace.Within(query.Below, real) {
				part := shareOf(real)
				part.others = append(part.others, real)
			}
		}
		return shares, explainSearch(err)
	}
	for _, uri := range query.URIs {
		real := workspace.RealOf(uri, true)
		part := shareOf(real)
		part.named = append(part.named, real)
	}
	for _, part := range shares {
		if part.Path != "" && !part.checksClosedFiles && !query.SkipImporters && err == nil {
			part.others, err = c.Own.importers(ctx, part.kind, part.named)
		}
	}
	return shares, explainSearch(err)
}

func explainSearch(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the search for the files to check did not finish (%s)", err.Error())
}

// askEditor leaves out the files that do not exist. If none is left, the editor reports on all that it has.
func (c Combined) askEditor(ctx context.Context, uris []string) ([]agentproto.FileDiagnostics, error) {
	if !c.Editor.Flags().Diagnostics {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.Wait)
	defer cancel()
	return c.Editor.Diagnostics(ctx, slices.DeleteFunc(slices.Clone(uris), c.isAbsent))
}

func (c Combined) isAbsent(uri string) bool {
	if c.Own == nil {
		return !exists(workspace.RealOf(uri, true))
	}
	p, err := c.Own.Workspace.ResolveDocument(uri)
	if err != nil {
		return false
	}
	node, _ := c.Own.Workspace.Stat(p)
	return node.Kind == workspace.Absent
}

// answeredFor returns the files for which the editor has an answer, by Path.Real.
func answeredFor(fromEditor []agentproto.FileDiagnostics) map[string]bool {
	answered := map[string]bool{}
	for _, file := range fromEditor {
		answered[workspace.RealOf(file.URI, true)] = !file.Pending
	}
	return answered
}

// isLeftOutOf reports whether the editor's answer lacks something that the server could add.
func (part *share) isLeftOutOf(fromEditor []agentproto.FileDiagnostics) bool {
	answered := answeredFor(fromEditor)
	isAnswered := func(real string) bool { return answered[real] }
	files := slices.Concat(part.named, part.others)
	if part.checksClosedFiles || part.Path == "" {
		// The editor's copy of such a server covers the closed files too, and one that is missing can add nothing.
		return !slices.ContainsFunc(files, isAnswered)
	}
	return len(slices.DeleteFunc(files, isAnswered)) > 0
}

func (c Combined) checkShare(ctx context.Context, part *share) {
	s, isNew, err := c.Own.start(ctx, part.Program)
	if err != nil {
		part.err = err
		return
	}
	wait := c.Wait
	if isNew {
		wait = max(wait, startTimeout)
	}
	part.err = s.use(ctx, wait, func(ctx context.Context) (err error) {
		part.found, err = s.diagnose(ctx, c.Own, slices.Concat(part.named, part.others[:min(len(part.others), maxOtherFiles)]))
		return err
	})
}

// merge puts the answers together. For a named file the editor's answer counts, as the user sees that one. For any
// other ours does, as the editor did not wait for it to be checked.
func (c Combined) merge(fromEditor []agentproto.FileDiagnostics, shares []*share) Report {
	report := Report{Files: fromEditor}
	answered := answeredFor(fromEditor)
	isAnswered := func(real string) bool { return answered[real] }
	for _, part := range shares {
		if part.err != nil && slices.ContainsFunc(part.named, isAnswered) {
			report.Omissions = append(report.Omissions, "Closed files were not checked: "+part.err.Error()+".")
		} else if part.err != nil {
			report.Failures = append(report.Failures, part.failure())
		}
		if part.found == nil {
			continue
		}
		isComplete := part.err == nil
		if isComplete {
			report.Sources = append(report.Sources, part.name)
		}
		if isComplete && len(part.others) > maxOtherFiles && !part.checksClosedFiles {
			report.Omissions = append(report.Omissions, fmt.Sprintf("%s checked %d of %d related files. The build checks all.", part.name, maxOtherFiles, len(part.others)))
		}
		for _, real := range part.named {
			if answered[real] {
				delete(part.found, real)
			} else if _, wasChecked := part.found[real]; isComplete && !wasChecked && exists(real) {
				report.Failures = append(report.Failures, errors.New(part.name+" is not given secret, binary or very large files"))
			}
		}
		report.Files = slices.DeleteFunc(report.Files, func(file agentproto.FileDiagnostics) bool {
			_, isReplaced := part.found[workspace.RealOf(file.URI, true)]
			return isReplaced
		})
		for _, real := range slices.Sorted(maps.Keys(part.found)) {
			report.Files = append(report.Files, agentproto.FileDiagnostics{URI: c.Own.Workspace.URI(real), Diagnostics: part.found[real]})
		}
	}
	return report
}

// failure names the language where the error does not name a server that was run.
func (part *share) failure() error {
	if errors.Is(part.err, errNoServer) {
		return fmt.Errorf("no server is installed for %s files, such as %s", extensionOf(slices.Concat(part.named, part.others)[0]), part.name)
	}
	return part.err
}
