package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"agent-ls/internal/shell/cmdline"
	"agent-ls/internal/workspace"
)

// everyFileChange is the tool name of a rule about all the tools that change files.
const everyFileChange = "change"

// ListAlias is another accepted name of the tool directory_list.
const ListAlias = "file_list"

// Rule is TOOL or TOOL:PATTERN from the settings. In doubt a deny rule matches, and an allow rule does not.
type Rule struct {
	// Text is the rule as the user wrote it.
	Text string
	// Tool may hold * wildcards. Pattern is a glob for a file tool, a command pattern for a command, and a host for web_fetch.
	Tool, Pattern string
	// PatternIsSensitive says that Pattern is itself the name of a secret or a protected file.
	PatternIsSensitive bool
}

// ParseRule splits a rule. The settings have checked its syntax.
func ParseRule(text string) Rule {
	tool, pattern, _ := strings.Cut(text, ":")
	return Rule{Text: text, Tool: CanonicalName(tool), Pattern: strings.TrimSpace(pattern)}
}

// CanonicalName turns the other accepted spellings of a tool's name, such as file.read, into its own.
func CanonicalName(name string) string {
	name = strings.NewReplacer(".", "_", "-", "_").Replace(strings.TrimSpace(name))
	if name == ListAlias {
		return "directory_list"
	}
	return name
}

// GroupNames are what a rule can name beside a tool.
func GroupNames() []string { return []string{everyFileChange, string(Network), string(Unsandboxed)} }

// Names reports whether the rule is about a tool.
func (r Rule) Names(tool string) bool {
	matches, _ := path.Match(r.Tool, CanonicalName(tool))
	return matches
}

func (r Rule) namesAny(reaches []Reach) bool {
	return slices.ContainsFunc(reaches, func(reach Reach) bool { return r.Names(string(reach)) })
}

func (r Rule) concerns(call Effects) bool {
	return r.Names(call.Tool) || call.partOf != "" && r.Names(call.partOf) || r.Tool == everyFileChange && call.Action.ChangesFiles()
}

func firstDenial(rules []Rule, call Effects) (Rule, bool) {
	i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.denies(call) })
	if i < 0 {
		return Rule{}, false
	}
	return rules[i], true
}

func (r Rule) denies(call Effects) bool {
	switch {
	case call.Command != nil:
		return r.Pattern == "" && r.Names(call.Tool) || r.deniesCommand(*call.Command)
	case call.Host != nil:
		return r.deniesHost(call)
	case r.Pattern == "":
		return r.concerns(call)
	}
	// A rule against reading also binds other tools. One that reads would quote the file, and
	// one that moves it would give its text a name that the rule does not cover.
	concerns, forbidsReading, hidesText := r.concerns(call), r.Names("file_read"), r.hidesText()
	return slices.ContainsFunc(call.Paths, func(p Path) bool {
		binds := concerns || p.Access == Reads && forbidsReading || p.Access == Moves && hidesText
		return binds && (r.covers(p.Name) || r.covers(p.Rel))
	})
}

func (r Rule) deniesCommand(command Command) bool {
	if r.Pattern == "" {
		// A bare shell_network forbids the network and more, but leaves sandboxed commands alone.
		return r.namesAny(command.Reach.andNarrower())
	}
	_, denied := cmdline.Denied(command.Line, []string{r.Pattern})
	return denied && r.namesAny(reaches)
}

// covers ignores letter case, as many file systems do.
func (r Rule) covers(name string) bool {
	return workspace.Covers(strings.ToLower(r.Pattern), strings.ToLower(name))
}

// hidesText reports whether a deny rule is meant to keep the text of some files from the model.
func (r Rule) hidesText() bool {
	return r.Pattern != "" && (r.Names("file_read") || r.Names("file_search"))
}

// Unreadable returns a test for the paths whose text the deny rules keep out of searches, diagnostics
// and error messages. It returns nil where there are none.
func Unreadable(deny []Rule) func(name string) bool {
	return coveredBy(slices.DeleteFunc(slices.Clone(deny), func(r Rule) bool { return !r.hidesText() }))
}

// Unchangeable is Unreadable for the paths that the deny rules keep from being changed.
func Unchangeable(deny []Rule) func(name string) bool {
	return coveredBy(slices.DeleteFunc(slices.Clone(deny), func(r Rule) bool { return r.Pattern == "" || !r.forbidsChanges() }))
}

func (r Rule) forbidsChanges() bool {
	return r.Tool == everyFileChange || slices.ContainsFunc([]string{"file_write", "file_edit", "file_delete"}, r.Names)
}

// forbidsEveryChange reports whether a deny rule rules out changing any file, which no sandbox that runs builds could enforce.
func forbidsEveryChange(deny []Rule) bool {
	return slices.ContainsFunc(deny, func(r Rule) bool { return r.Pattern == "" && r.Tool == everyFileChange })
}

func coveredBy(rules []Rule) func(name string) bool {
	if len(rules) == 0 {
		return nil
	}
	return func(name string) bool {
		return slices.ContainsFunc(rules, func(r Rule) bool { return r.covers(name) })
	}
}

// allowsPath matches where a path leads, so a link cannot borrow the permission of its own name. It allows
// a sensitive path only where the pattern names one: "src/**" was not written with src/.env in mind.
func (r Rule) allowsPath(p Path) bool {
	if r.Pattern == "" || p.Rel == "" || p.IsSensitive() && !r.PatternIsSensitive {
		return false
	}
	pattern, name := strings.TrimPrefix(r.Pattern, "./"), p.ResolvedName
	if !strings.Contains(r.Pattern, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, p.Real)
}

// isAllowed reports whether allow rules and allowances together cover all of a call.
func isAllowed(call Effects, rules []Rule, allowances []Allowance) bool {
	if call.Command != nil {
		return cmdline.Allowed(call.Command.Line, allowedCommands(call, rules, allowances))
	}
	if call.Host != nil {
		return isHostAllowed(call, rules, allowances)
	}
	rules = slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return !r.concerns(call) })
	allowances = slices.DeleteFunc(slices.Clone(allowances), func(a Allowance) bool { return !a.concerns(call) })
	risk := call.Risk()
	byBareRule := slices.ContainsFunc(rules, func(r Rule) bool { return r.Pattern == "" })
	byToolAllowance := slices.ContainsFunc(allowances, func(a Allowance) bool { return a.Path == "" && !risk.Above(a.Risk) })
	wholeTool := byBareRule || byToolAllowance
	for _, p := range call.Paths {
		switch {
		case wholeTool && !p.IsSensitive():
		case slices.ContainsFunc(allowances, func(a Allowance) bool { return a.Path == p.Real }):
		case slices.ContainsFunc(rules, func(r Rule) bool { return r.allowsPath(p) }):
		default:
			return false
		}
	}
	return wholeTool || len(call.Paths) > 0
}

// allowedCommands collects the command patterns that are allowed to reach as far as the call does.
func allowedCommands(call Effects, rules []Rule, allowances []Allowance) (patterns []string) {
	wideEnough := call.Command.Reach.andWider()
	for _, rule := range rules {
		if !rule.namesAny(wideEnough) {
			continue
		}
		if rule.Pattern == "" {
			return []string{"*"}
		}
		patterns = append(patterns, rule.Pattern)
	}
	for _, a := range allowances {
		// Comparing risks keeps an allowance that was given under a full sandbox from holding under a partial one.
		if a.Command != "" && slices.Contains(wideEnough, Reach(a.Tool)) && !call.Risk().Above(a.Risk) {
			patterns = append(patterns, a.Command)
		}
	}
	return patterns
}
