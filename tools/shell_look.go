package tools

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/shell"
	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/workspace"
	"agent-ls/internal/workspace/search"
)

// probeTimeout bounds the time that git gets to name the files that a command would print. After that, the command asks.
const probeTimeout = 5 * time.Second

// declareReads works out whether a command in a full sandbox only looks, and whether it could print a secret.
func (r *commandRun) declareReads(ctx context.Context, env *Env, plan *Plan) {
	operands, onlyLooks := cmdline.Looks(r.command.Line)
	var shown []string
	for _, operand := range operands {
		paths, inWorkspace := r.existingPaths(operand)
		onlyLooks = onlyLooks && inWorkspace
		// A secret that a glob happens to match is no reason to ask, as the sandbox hides it.
		if !operand.IsGlob && len(paths) > 0 && r.ws.IsSecret(paths[0]) {
			shown = append(shown, paths[0].Name)
		}
	}
	for _, probe := range cmdline.GitProbes(r.command.Line) {
		hidden, inWorkspace := r.hiddenNamedBy(ctx, env, probe)
		shown, onlyLooks = append(shown, hidden...), onlyLooks && inWorkspace
	}
	r.onlyLooks = onlyLooks
	plan.Effects.Command.ReadOnly, plan.Effects.Command.MayShowSecret = onlyLooks, len(shown) > 0
	if len(shown) > 0 {
		slices.Sort(shown)
		plan.Warnings = append(plan.Warnings, "It could print the text of "+oneLine(workspace.ListNames(slices.Compact(shown)))+".")
	}
}

// existingPaths returns the files that a word names. Most words, such as a pattern to search for, name none.
func (r *commandRun) existingPaths(operand cmdline.Operand) (paths []workspace.Path, inWorkspace bool) {
	name := operand.Name
	if !filepath.IsAbs(name) {
		name = r.command.Dir + "/" + name
	}
	matches := []string{name}
	if operand.IsGlob {
		// Glob cleans its pattern, which would misread a ".." that follows a link.
		if strings.Contains(operand.Name, "..") || filepath.IsAbs(operand.Name) {
			return nil, false
		}
		matches, _ = filepath.Glob(name)
	}
	for _, match := range matches {
		real, err := filepath.EvalSymlinks(match)
		if err != nil || real == "/dev/null" {
			continue
		}
		p, err := r.ws.Resolve(real)
		if err != nil {
			return nil, false
		}
		paths = append(paths, p)
	}
	return paths, true
}

// hiddenNamedBy runs a probe, and returns those of the files that it names which are secret or denied by a rule.
func (r *commandRun) hiddenNamedBy(ctx context.Context, env *Env, probe string) (hidden []string, inWorkspace bool) {
	var output strings.Builder
	probing := *r
	probing.onlyLooks = true
	probing.command = shell.Command{Line: probe, Dir: r.command.Dir, Timeout: probeTimeout, Output: func(text string) { output.WriteString(text) }}
	result, err := probing.look(ctx)
	if err != nil || result.ExitCode != 0 || output.Len() >= shell.MaxStreamBytes {
		return []string{"any file in git's history, which is too large to check"}, true
	}
	top, names, _ := strings.Cut(output.String(), "\n")
	isSecret, inWorkspace := r.ws.SecretTest(), true
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == '\n' || r == '\t' }) {
		// Git gives names from the top of the working tree, and a line gives them from its own folder.
		name = strings.Trim(name, `"`)
		spellings := []string{name}
		for _, dir := range []string{top, r.command.Dir} {
			if p, err := r.ws.ResolveRecorded(filepath.Join(dir, name)); err == nil {
				spellings = append(spellings, p.Rel())
			}
		}
		if slices.ContainsFunc(spellings, func(name string) bool { return isSecret(name) || env.Unreadable != nil && env.Unreadable(name) }) {
			hidden = append(hidden, name)
		}
	}
	// In a workspace that is one folder of a larger repository, git's objects also hold the files beside it.
	if _, err := r.ws.Resolve(top); top != "" && err != nil {
		inWorkspace = false
	}
	return hidden, inWorkspace
}

// look runs a command with nothing writable. It changes nothing, so it needs no journal, and does not wait for other commands.
func (r *commandRun) look(ctx context.Context) (shell.Result, error) {
	if err := r.setPolicy(ctx); err != nil {
		return shell.Result{}, err
	}
	return shell.Run(ctx, r.command)
}

// enforceRules has the sandbox do what a question would otherwise leave to the user. It hides the files that
// a rule forbids reading, and protects the existing files that a rule forbids changing.
func (r *commandRun) enforceRules(ctx context.Context) error {
	policy := &r.command.Policy
	for _, folder := range policy.Folders {
		hidden, err := findMatching(ctx, folder, r.unreadable)
		if err != nil {
			return err
		}
		for _, name := range hidden {
			policy.Secrets = append(policy.Secrets, filepath.Join(folder, name))
		}
		if r.onlyLooks {
			continue
		}
		protected, err := findMatching(ctx, folder, r.unchangeable)
		if err != nil {
			return err
		}
		policy.Protected = append(policy.Protected, protected...)
	}
	return nil
}

// findMatching lists the outermost paths of a folder that a test matches. A nil test matches none.
func findMatching(ctx context.Context, dir string, matches func(name string) bool) ([]string, error) {
	if matches == nil {
		return nil, nil
	}
	finder := search.NameFinder{Dir: dir, Match: func(folder, name string) (report, enter bool) {
		report = matches(path.Join(folder, name))
		return report, !report && name != ".git"
	}}
	return finder.Find(ctx)
}
