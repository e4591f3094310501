package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/prompt"
	"agent-ls/internal/store/history"
	"agent-ls/internal/workspace"
)

// Instruction files are looked for above only so many of a call's paths.
const maxInstructedPaths = 20

// ensureSystemPrompt gives the conversation a system prompt. It keeps the one that the conversation has
// unless the model or the tools have changed, as a new prompt would void the provider's cache.
func (t *turn) ensureSystemPrompt() {
	digest := sha256.New()
	for _, tool := range t.offeredTools {
		fmt.Fprintln(digest, tool.Name, tool.Description, string(tool.Schema))
	}
	fromServers := prompt.ForServers(t.serverInstructions())
	fmt.Fprint(digest, fromServers)
	prefix := history.Prefix{Model: t.model.ID, Tools: hex.EncodeToString(digest.Sum(nil)[:12])}
	if known := t.known.Prefix; known.Model == prefix.Model && known.Tools == prefix.Tools {
		return
	}
	instructions, problems := t.agent.finder().AtTop()
	t.warnOfFiles(problems)
	prefix.System = prompt.System(t.setup.settings.Prompt, prompt.Facts{
		Folders: t.agent.ws.Folders(), Editor: t.agent.opts.Editor, Model: t.model.ID, Now: time.Now(),
		Unconfined:   t.agent.ws.Unconfined(),
		Instructions: instructions, Skills: t.agent.finder().Library().SkillList(),
	}) + fromServers
	t.redact(&prefix.System)
	t.record(history.Record{Prefix: &prefix})
}

func (a *Agent) finder() prompt.Finder {
	finder := prompt.Finder{Workspace: a.ws, MayQuote: a.MayQuote}
	if settingsFile := config.UserFile(a.opts.Getenv); settingsFile != "" {
		finder.SettingsDir = filepath.Dir(settingsFile)
	}
	return finder
}

// fileProblems names the instruction files, skills and commands that cannot be used.
func (a *Agent) fileProblems() []string {
	_, problems := a.finder().AtTop()
	return append(problems, a.finder().Library().Problems...)
}

// warnOfFiles says which instruction files the model goes without, as the user would otherwise count on them.
func (t *turn) warnOfFiles(problems prompt.Problems) {
	for _, problem := range problems {
		t.warn(agentproto.NoticeInstructions, problem)
	}
}

// usedSkills returns, in about room bytes, the skills that the model has read, for after a summary.
func (t *turn) usedSkills(room int) string {
	wasRead := func(real string) bool {
		_, seen := t.known.Seen[real]
		return seen
	}
	return t.setup.catalog.Redact(t.agent.finder().Library().UsedSkills(wasRead, room))
}

// nestedInstructions returns, in about room bytes, the instruction files of the subfolders that hold these paths and
// of which the model has not been told. It also returns what to record so that the model is told only once.
func (t *turn) nestedInstructions(paths []workspace.Path, room int) (string, map[string]history.Seen) {
	told := map[string]history.Seen{}
	if slices.Contains(t.setup.settings.Prompt.Omit, "instructions") {
		return "", told
	}
	var found []prompt.InstructionFile
	for _, p := range paths[:min(len(paths), maxInstructedPaths)] {
		for dir, ok := p, true; ok && dir.Rel() != "." && dir.Rel() != ""; dir, ok = dir.Parent() {
			// With the slash, the key cannot be mistaken for that of a file which the model has read.
			key := dir.Real + "/"
			if t.known.Seen[key].Instructions || told[key].Instructions || workspace.IsDependencies(dir.Rel()) {
				continue
			}
			file, problems := t.agent.finder().In(dir)
			t.warnOfFiles(problems)
			if file.Text != "" {
				t.redact(&file.Text)
				told[key], found = history.Seen{Instructions: true}, append(found, file)
			}
		}
	}
	// The innermost folder comes last, as later instructions override earlier ones.
	slices.Reverse(found)
	return prompt.ForFolders(found, room), told
}
