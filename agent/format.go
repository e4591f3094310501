package agent

// A formatter runs on a copy of the text that a call is about to write. So it works on unsaved buffers, and its result
// lands together with the edit, as one change. The copy is in a short-lived folder beside the file, and has the file's
// name, because formatters choose their language by the name and look for their settings in the folders above.
// A formatter that reads its input is told the file's real path instead, so that its rules for that path apply too.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/hook"
	"agent-ls/internal/shell"
	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

const (
	maxFormattedBytes = 8 << 20
	// maxFormatDiffBytes bounds the formatter's diff that the model is shown.
	maxFormatDiffBytes = 2 << 10
	// pathPlaceholder, in a formatter's arguments, stands for the file's path, and makes the formatter a filter.
	pathPlaceholder = "{path}"
)

// format replaces the texts in a call's planned changes by their formatted ones. It returns what the model is to be told.
// A formatter that fails costs only the formatting.
func (r *runner) format(ctx context.Context, c *call) (remarks []string) {
	if len(r.setup.settings.Format) == 0 {
		return nil
	}
	c.formattedSums = map[string]string{}
	_, isInlineEdit := r.withinEditRange(c.plan.Changes)
	for i, change := range c.plan.Changes {
		planned, encoding, err := change.After.Text()
		isText := err == nil && change.From == nil && change.After.Kind == workspace.File && strings.TrimSpace(planned) != ""
		formatter, found := r.formatterFor(ctx, change.Path, isText)
		if !found {
			continue
		}
		name := filepath.Base(formatter.Command[0])
		formatted, err := r.runFormatter(ctx, formatter, change.Path, planned)
		if err == nil {
			change.After, err = change.After.WithText(formatted, encoding)
		}
		change.Edits = nil
		_, staysInRange := r.withinEditRange([]workspace.Change{change})
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			problem := fmt.Sprintf("%s is not formatted, as %s %v", change.Path.Name, name, err)
			r.warnOnce(agentproto.NoticeFormatter, problem)
			remarks = append(remarks, problem)
		case formatted == planned:
		case isInlineEdit && !staysInRange:
			// The user has allowed a change of their selection, and of nothing else.
		default:
			c.plan.Changes[i] = change
			remarks = append(remarks, c.describeFormatting(name, change.Path, planned, formatted))
		}
	}
	return remarks
}

// describeFormatting tells the model what has become of its text, so that its next edit matches.
func (c *call) describeFormatting(formatter string, p workspace.Path, planned, formatted string) string {
	diff := text.Unified(p.Name, p.Name, planned, text.Diff(planned, formatted))
	if len(diff) > maxFormatDiffBytes {
		return fmt.Sprintf("%s then reformatted %s in many places. Read it again before you edit it.", formatter, p.Name)
	}
	c.formattedSums[p.Real] = tools.SumOf(formatted)
	return fmt.Sprintf("%s then reformatted %s:\n%s", formatter, p.Name, strings.TrimSuffix(diff, "\n"))
}

// formatterFor returns the formatter that is to run on a file. The user's come before a repository's, and a longer
// glob before a shorter one.
func (r *runner) formatterFor(ctx context.Context, p workspace.Path, isText bool) (config.Formatter, bool) {
	// The sandbox would hide the copy of a secret, and a document outside the workspace has no folder that it may write.
	if !isText || p.Rel() == "" || r.agent.ws.IsSecret(p) || r.noCommands {
		return config.Formatter{}, false
	}
	formatters := r.setup.settings.Format
	globs := slices.SortedFunc(maps.Keys(formatters), func(a, b string) int {
		return cmp.Or(cmp.Compare(formatters[a].Repository, formatters[b].Repository), len(b)-len(a), cmp.Compare(a, b))
	})
	for _, glob := range globs {
		formatter := formatters[glob]
		isOfAnotherFolder := formatter.Repository != "" && formatter.Repository != p.Folder().Dir && formatter.Repository != p.Folder().Real
		if isOfAnotherFolder || !doublestar.MatchUnvalidated(glob, p.Rel()) && !doublestar.MatchUnvalidated(glob, path.Base(p.Rel())) {
			continue
		}
		if formatter.Repository == "" || len(formatter.Command) == 0 {
			return formatter, len(formatter.Command) > 0
		}
		command := repositoryCommand{fmt.Sprintf("formatter for %q", glob), cmdline.Join(formatter.Command), formatter.Repository}
		err := r.checkTrust(ctx, command)
		if err != nil && ctx.Err() == nil {
			r.warnOnce(agentproto.NoticeFormatter, fmt.Sprintf("The repository's %s was not run, as %v.", command.what, err))
		}
		return formatter, err == nil
	}
	return config.Formatter{}, false
}

// runFormatter returns a text as the formatter rewrites it. Its error completes a sentence that starts with the formatter's name.
// The user's own formatter is sandboxed too, as it may load the repository's code, such as prettier.config.js.
func (r *runner) runFormatter(ctx context.Context, formatter config.Formatter, p workspace.Path, content string) (string, error) {
	if len(content) > maxFormattedBytes {
		return "", fmt.Errorf("is not run on a file over %d MiB", maxFormattedBytes>>20)
	}
	scratch, remove, err := r.agent.ws.ScratchBeside(p)
	if err != nil {
		return "", fmt.Errorf("needs a copy, which cannot be made: %w", err)
	}
	defer remove()
	name := filepath.Base(p.Real)
	if err := scratch.WriteFile(name, []byte(content), 0o600); err != nil {
		return "", fmt.Errorf("needs a copy, which cannot be made: %w", err)
	}
	copyPath := filepath.Join(scratch.Name(), name)
	line, resultPath := formatterLine(formatter.Command, p.Real, copyPath)
	command := shell.Command{Line: line, Dir: p.Folder().Real, Timeout: hook.DefaultTimeout, SplitStdout: true}
	if failure, _ := hook.Failure(r.runSandboxed(ctx, command, scratch.Name())); failure != "" {
		relativeCopy, _ := filepath.Rel(p.Folder().Real, copyPath)
		return "", errors.New(strings.NewReplacer(copyPath, p.Name, relativeCopy, p.Name).Replace(failure))
	}
	formatted, err := readFormatted(scratch, filepath.Base(resultPath))
	// The file keeps its line ends, as with every edit.
	return text.WithEOL(formatted, text.EOL(content)), err
}

// formatterLine returns the command line that formats the copy of a file, and the path at which it leaves the result.
func formatterLine(command []string, realPath, copyPath string) (line, resultPath string) {
	var words []string
	for _, word := range command {
		words = append(words, strings.ReplaceAll(word, pathPlaceholder, realPath))
	}
	if slices.Equal(words, command) {
		return cmdline.Join(append(words, copyPath)), copyPath
	}
	resultPath = copyPath + ".out"
	return fmt.Sprintf("%s <%s >%s", cmdline.Join(words), cmdline.Join([]string{copyPath}), cmdline.Join([]string{resultPath})), resultPath
}

func readFormatted(scratch *os.Root, name string) (string, error) {
	errUnusable := errors.New("left no usable text. It must rewrite the file that its last argument names, or with " +
		pathPlaceholder + " among its arguments print the result")
	if info, err := scratch.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", errUnusable
	}
	file, err := scratch.Open(name)
	if err != nil {
		return "", errUnusable
	}
	defer file.Close()
	raw, errRead := io.ReadAll(io.LimitReader(file, 2*maxFormattedBytes))
	content, _, err := text.Decode(raw)
	if errRead != nil || err != nil || len(raw) == 2*maxFormattedBytes || strings.TrimSpace(content) == "" {
		return "", errUnusable
	}
	return content, nil
}
