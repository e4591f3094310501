package agent

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/shell"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// rule is TOOL or TOOL:PATTERN from the settings. Deny rules match broadly and allow rules narrowly.
type rule struct {
	text, tool, pattern string
}

func parseRules(texts []string) []rule {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		tool, pattern, _ := strings.Cut(text, ":")
		rules[i] = rule{text, tools.CanonicalName(tool), strings.TrimSpace(pattern)}
	}
	return rules
}

// denyRules repeats a rule for each spelling of its path.
func denyRules(ws *workspace.Workspace, texts []string) (rules []rule) {
	for _, r := range parseRules(texts) {
		for _, pattern := range ws.Spellings(r.pattern) {
			rules = append(rules, rule{r.text, r.tool, pattern})
		}
	}
	return rules
}

func (r rule) names(tool string) bool {
	matches, _ := path.Match(r.tool, tools.CanonicalName(tool))
	return matches
}

func (r rule) concerns(plan *tools.Plan) bool {
	return r.names(plan.Tool) || r.tool == "change" && plan.Writes
}

// commandRules go from the narrowest to the widest.
var commandRules = []string{tools.RuleSandboxed, tools.RuleNetwork, tools.RuleUnsandboxed}

// rulesReaching lists the kinds of rule that allow at least as much as a command needs.
func rulesReaching(command *tools.Command) []string {
	return commandRules[slices.Index(commandRules, command.Rule):]
}

func (r *runner) checkDenyRules(plan *tools.Plan) error {
	for _, rule := range denyRules(r.agent.ws, r.setup.settings.Approval.Deny) {
		if rule.denies(plan) {
			return workspace.Errorf(agentproto.CodeDenied, "Not run: the rule %q in approval.deny forbids it. Do not work around it.", rule.text)
		}
	}
	return nil
}

func (r rule) denies(plan *tools.Plan) bool {
	if plan.Command != nil {
		if r.pattern == "" {
			// Bare, shell_network forbids the network, and leaves confined commands alone.
			return slices.ContainsFunc(commandRules[:1+slices.Index(commandRules, plan.Command.Rule)], r.names)
		}
		_, denied := shell.Denied(plan.Command.Line, []string{r.pattern})
		return denied && slices.ContainsFunc(commandRules, r.names)
	}
	// A lookup would quote an unreadable file, and a move would give it a readable name.
	concerns := r.concerns(plan) || (plan.Tool == "file_move" || plan.Tool == "code_lookup") && r.tool == "file_read" && r.pattern != ""
	return concerns && (r.pattern == "" || slices.ContainsFunc(plan.Paths, func(p workspace.Path) bool { return r.covers(p.Name) || r.covers(p.Rel()) }))
}

func (r rule) covers(name string) bool {
	return workspace.Covers(strings.ToLower(r.pattern), strings.ToLower(name))
}

// unreadableBy lets a rule against reading a file also keep its lines out of searches.
func unreadableBy(ws *workspace.Workspace, deny []string) func(string) bool {
	rules := slices.DeleteFunc(denyRules(ws, deny), func(r rule) bool { return r.pattern == "" || !r.names("file_read") && !r.names("file_search") })
	if len(rules) == 0 {
		return nil
	}
	return func(name string) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r.covers(name) })
	}
}

// isAllowed reports whether allow rules and allowances together cover all of a call.
func (r *runner) isAllowed(plan *tools.Plan, allow []string, allowances []allowance) bool {
	rules := parseRules(allow)
	if plan.Command != nil {
		return shell.Allowed(plan.Command.Line, commandPatterns(plan, rules, allowances))
	}
	rules = slices.DeleteFunc(rules, func(rule rule) bool { return !rule.concerns(plan) })
	allowances = slices.DeleteFunc(allowances, func(a allowance) bool { return a.Tool != plan.Tool })
	wholeTool := slices.ContainsFunc(rules, func(rule rule) bool { return rule.pattern == "" }) ||
		slices.ContainsFunc(allowances, func(a allowance) bool { return a.Path == "" && !plan.Risk.Above(a.Risk) })
	if len(plan.Paths) == 0 {
		return wholeTool
	}
	sensitive := map[string]bool{}
	for _, name := range plan.Sensitive {
		sensitive[name] = true
	}
	return !slices.ContainsFunc(plan.Paths, func(p workspace.Path) bool {
		allowed := wholeTool && !sensitive[p.Name] ||
			slices.ContainsFunc(allowances, func(a allowance) bool { return a.Path == p.Real }) ||
			slices.ContainsFunc(rules, func(rule rule) bool { return rule.allows(r.agent.ws, p, sensitive[p.Name]) })
		return !allowed
	})
}

// allows goes by where a path leads. It covers a secret or protected one only where the
// pattern is itself such a name: "src/**" was not written with src/.env in mind.
func (r rule) allows(ws *workspace.Workspace, p workspace.Path, sensitive bool) bool {
	pattern, name := strings.TrimPrefix(r.pattern, "./"), ws.NameOf(p.Folder(), p.Rel())
	if pattern == "" || p.Rel() == "" || sensitive && !ws.SecretTest()(pattern) && !workspace.IsProtected(pattern) {
		return false
	}
	if !strings.Contains(r.pattern, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, p.Real)
}

func commandPatterns(plan *tools.Plan, rules []rule, allowances []allowance) (patterns []string) {
	reaching := rulesReaching(plan.Command)
	for _, rule := range rules {
		if !slices.ContainsFunc(reaching, rule.names) {
			continue
		}
		if rule.pattern == "" {
			return []string{"*"}
		}
		patterns = append(patterns, rule.pattern)
	}
	for _, a := range allowances {
		// One given under a full sandbox does not hold where the sandbox is partial.
		if a.Command != "" && slices.Contains(reaching, a.Tool) && !plan.Risk.Above(a.Risk) {
			patterns = append(patterns, a.Command)
		}
	}
	return patterns
}
