package review

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

const (
	maxFindings     = 100
	maxFindingBytes = 2000
)

// The patterns allow for the ways in which models vary the form that they were asked for: numbered items, emphasis,
// a range or a column after the line, and a dash for a colon. decoration is the Markdown around a word.
const decoration = "[*_`]*"

var (
	findingStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ {0,3}(?:(?:[-*+•]|\d+[.)]|#+)\s+)?` + "[*`]*" + `(?:\[?(?i:(error|warning|note))\]?[*:\s` + "`" + `]+)?` +
			`\[?(\S.*?)` + "[*`]*" + `:L?(\d{1,9})(?:[-–:]L?\d+)?(?:\]\([^)]*\))?` + decoration + `[\s:–—-]*(.*)$`)
	})
	severityWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + decoration + `[\[(]?(?i:(error|warning|note))` +
			`(?:[\])]` + decoration + `:?|` + decoration + `\s*[:–—-])` + decoration + `\s*`)
	})
)

// Findings reads the findings out of the model's answer. A line that names no file of the workspace is none.
// The result is never nil.
func Findings(ws *workspace.Workspace, answer string) []agentproto.Finding {
	findings := []agentproto.Finding{}
	var fence markdown.Fence
	// goesOn says that an indented line would belong to the last finding.
	goesOn := false
	for line := range strings.Lines(answer) {
		line = strings.TrimRight(line, " \r\n")
		isCode := fence.Next(line)
		finding, found := findingIn(ws, line)
		switch {
		case found && len(findings) == maxFindings:
			return findings
		case found && !slices.Contains(findings, finding):
			findings, goesOn = append(findings, finding), true
		case found:
			goesOn = false
		case isCode || line == "" || !goesOn:
		case line[0] == ' ' || line[0] == '\t' || findings[len(findings)-1].Message == "":
			last := &findings[len(findings)-1]
			last.Message = text.Cut(strings.TrimSpace(last.Message+" "+strings.TrimSpace(line)), maxFindingBytes)
		default:
			goesOn = false
		}
	}
	return slices.DeleteFunc(findings, func(f agentproto.Finding) bool { return f.Message == "" })
}

func findingIn(ws *workspace.Workspace, line string) (agentproto.Finding, bool) {
	match := findingStart().FindStringSubmatch(text.Cut(line, 2*maxFindingBytes))
	if match == nil {
		return agentproto.Finding{}, false
	}
	severity, name, message := match[1], match[2], match[4]
	p, found := fileNamed(ws, name)
	if word := severityWord().FindStringSubmatch(message); word != nil {
		severity, message = word[1], message[len(word[0]):]
	}
	// Prose may begin with a place too, but it is neither an item of a list nor has it a severity.
	if !found || severity == "" && strings.HasPrefix(strings.TrimLeft(line, " `"), name) {
		return agentproto.Finding{}, false
	}
	if severity == "" {
		severity = agentproto.SeverityWarning
	}
	number, _ := strconv.Atoi(match[3])
	return agentproto.Finding{
		URI: ws.URI(p.Real), Line: max(number-1, 0), Severity: strings.ToLower(severity), Message: text.Cut(message, maxFindingBytes),
	}, true
}

// fileNamed also takes a name as a diff spells it, and one that a Markdown link has begun with "[".
func fileNamed(ws *workspace.Workspace, name string) (workspace.Path, bool) {
	for _, spelling := range []string{name, strings.TrimPrefix(name, "b/"), strings.TrimLeft(name, "`"), "[" + name} {
		p, err := ws.Resolve(spelling)
		if err != nil {
			continue
		}
		if node, err := ws.Stat(p); err == nil && node.Kind == workspace.File {
			return p, true
		}
	}
	return workspace.Path{}, false
}
