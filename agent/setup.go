package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/dependencies"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/mcp"
	"agent-ls/internal/policy"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/store/journal"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// setup is everything that follows from the settings and the workspace's folders. It is replaced, never changed.
// A turn keeps the setup that it began with, and consults the current one only for its approval rules.
type setup struct {
	settings    config.Settings
	allow, deny []policy.Rule
	catalog     *models.Catalog
	mcp         *sharedPool
	*stores
}

// sharedPool is a set of MCP servers, which stay up while any turn or call still uses them.
type sharedPool struct {
	*mcp.Pool
	users sync.WaitGroup
	// limitsByModel holds a *toolLimits for each model id.
	limitsByModel sync.Map
}

// stores is what is kept on disk for one workspace.
type stores struct {
	dir           string
	conversations *history.Store
	journal       *journal.Journal
	approvals     approvalFile
	pruned        time.Time // when the journal was last pruned; guarded by Agent.mu
}

// Configure takes up new settings or workspace folders. The caller runs the returned function in the
// background: it waits until no turn uses the MCP servers that were replaced, and then ends them.
func (a *Agent) Configure(settings config.Settings) (retire func()) {
	a.ws.SetSecrets(settings.Secrets)
	a.ws.SetOutputDir(a.outputDir())
	a.ws.SetReadOnly(func() []string {
		return slices.Concat(settings.Read.Folders, dependencies.Folders(a.opts.Environ, a.ws.Home(), a.ws.Folders()), a.finder().SkillFolders())
	})
	firstFolder := ""
	if folders := a.ws.Folders(); len(folders) > 0 {
		firstFolder = folders[0].Real
	}
	dir := store.Dir(a.opts.StateDir, firstFolder)
	next := &setup{
		settings: settings, catalog: models.New(settings, a.opts.Getenv),
		allow: allowRules(a.ws, settings.Approval.Allow), deny: denyRules(a.ws, settings.Approval.Deny),
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	old := a.setup
	a.setup = next
	sameFolder := old != nil && old.dir == dir
	if sameFolder {
		next.stores = old.stores
	} else {
		next.stores = &stores{
			dir:           dir,
			conversations: history.NewStore(filepath.Join(dir, "conversations")),
			journal:       journal.New(filepath.Join(dir, "journal"), a.ws),
			approvals:     approvalFile(filepath.Join(dir, "approvals.jsonl")),
		}
	}
	if sameFolder && reflect.DeepEqual(old.settings.MCP, settings.MCP) {
		next.mcp = old.mcp
	} else {
		next.mcp = &sharedPool{Pool: mcp.NewPool(settings.MCP, firstFolder, a.environWithoutKeys(next.catalog), a.opts.StateDir)}
	}
	return func() {
		if old == nil {
			return
		}
		old.catalog.Close()
		if old.mcp != next.mcp {
			old.mcp.users.Wait()
			old.mcp.Close()
		}
	}
}

// current returns the setup, for work that does not use its MCP servers.
func (a *Agent) current() *setup {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.setup
}

// hold returns the setup, and keeps its MCP servers up until release is called.
func (a *Agent) hold() (current *setup, release func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.setup.mcp.users.Add(1)
	return a.setup, a.setup.mcp.users.Done
}

// refreshed returns the setup after any edit of the settings files has been taken up.
func (a *Agent) refreshed() *setup {
	if a.opts.RefreshSettings != nil {
		a.opts.RefreshSettings()
	}
	return a.current()
}

// registry returns the built-in tools, and those of the MCP servers that are running or can be started.
func (s *setup) registry(ctx context.Context, startMCP bool) tools.Registry {
	if startMCP {
		return tools.NewRegistry(s.mcp.Pool, s.mcp.Tools(ctx))
	}
	return tools.NewRegistry(s.mcp.Pool, s.mcp.ReadyTools())
}

// idleDenyRules warns of the deny rules that match no tool although every MCP server is up. The settings
// catch a misspelt built-in tool, but only a running server can say what its tools are called.
func (s *setup) idleDenyRules(registry tools.Registry) (warnings []string) {
	if len(s.settings.MCP) == 0 || len(s.mcp.Problems()) > 0 {
		return nil
	}
	names := append(registry.Names(), policy.GroupNames()...)
	for _, rule := range s.deny {
		if !slices.ContainsFunc(names, rule.Names) {
			warnings = append(warnings, fmt.Sprintf(
				"The rule %q in approval.deny matches no tool, so it protects nothing. `agent-ls tool` lists the tools.", rule.Text))
		}
	}
	return slices.Compact(warnings)
}

func allowRules(ws *workspace.Workspace, texts []string) (rules []policy.Rule) {
	for _, text := range texts {
		rule := policy.ParseRule(text)
		name := strings.TrimPrefix(rule.Pattern, "./")
		rule.PatternIsSensitive = ws.SecretTest()(name) || workspace.IsProtected(name)
		rules = append(rules, rule)
	}
	return rules
}

// denyRules parses the rules, and repeats one with an absolute path for each folder that the path lies in.
func denyRules(ws *workspace.Workspace, texts []string) (rules []policy.Rule) {
	for _, text := range texts {
		rule := policy.ParseRule(text)
		for _, pattern := range ws.Spellings(rule.Pattern) {
			rule.Pattern = pattern
			rules = append(rules, rule)
		}
	}
	return rules
}

// environWithoutKeys is the environment for commands and MCP servers: ours, less any variable that holds a provider's key.
func (a *Agent) environWithoutKeys(catalog *models.Catalog) []string {
	keyVariables := catalog.KeyVariables()
	return slices.DeleteFunc(slices.Clone(a.opts.Environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		isKeyVariable := slices.ContainsFunc(keyVariables, func(variable string) bool { return strings.EqualFold(variable, name) })
		return isKeyVariable || catalog.Redact(value) != value
	})
}
