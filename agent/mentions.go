package agent

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

var mentionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s(\[])@(?:"([^"\n]+)"(\S*)|(\S+))`)
})

// closingPunctuation may follow a mention without being part of it.
const closingPunctuation = ".,;:!?)]'\""

// attachmentsOf returns the attachments that came with a message, and those that its command brings or it mentions, each once.
func (t *turn) attachmentsOf(ctx context.Context, e expansion, given []Attachment) []Attachment {
	all := slices.Clone(given)
	for i, a := range all {
		// A client may give a resource by its URI or its mention alone.
		if _, isFile := workspace.FilePath(a.Document.URI); isFile || a.Document.URI == "" || a.Server != "" {
			continue
		}
		if _, err := t.agent.ws.ResolveDocument(a.Document.URI); err == nil {
			continue
		}
		if resource, found := t.findResource(ctx, a.Document.URI); found {
			all[i] = resource
		}
	}
	for _, derived := range slices.Concat(e.attachments, t.mentionsIn(ctx, e.mentions)) {
		derived.isDerived = true
		all = append(all, derived)
	}
	return t.withoutReplaced(withoutRepeats(all))
}

// mentionsIn returns an attachment for each @path, @"a path" or @path:3-9 that exists, and for each @server:uri.
// It skips code blocks.
func (t *turn) mentionsIn(ctx context.Context, message string) (attachments []Attachment) {
	if !strings.Contains(message, "@") {
		return nil
	}
	var fence markdown.Fence
	var tried []string
	for line := range strings.Lines(message) {
		if fence.Next(line) {
			continue
		}
		for _, match := range mentionPattern().FindAllStringSubmatch(line, maxAttachments) {
			mention := match[1] + match[2] + match[3]
			if slices.Contains(tried, mention) || len(tried) == maxAttachments {
				continue
			}
			tried = append(tried, mention)
			if selection, found := findMention(t.agent.ws, mention); found {
				attachments = append(attachments, Attachment{Document: selection})
			} else if resource, found := t.findResource(ctx, mention); found {
				attachments = append(attachments, resource)
			}
		}
	}
	return attachments
}

// findMention tries a mention as written, and then without the punctuation, the line numbers or the 's that may follow it.
func findMention(ws *workspace.Workspace, mention string) (workspace.Selection, bool) {
	trimmed := strings.TrimRight(mention, closingPunctuation)
	name, lines := splitLines(trimmed)
	for _, candidate := range []struct {
		name  string
		lines *text.Range
	}{{mention, nil}, {trimmed, nil}, {name, lines}, {strings.TrimSuffix(trimmed, "'s"), nil}} {
		if p, found := ws.FindLabelled(candidate.name); found {
			// Links stay unresolved, because a link named .env is a secret whatever it leads to.
			return ws.Select(ws.SpelledURI(p), candidate.lines), true
		}
	}
	return workspace.Selection{}, false
}

// splitLines splits "path:3-9" or "path:3". The range is nil where the mention has no line numbers.
func splitLines(mention string) (string, *text.Range) {
	colon := strings.LastIndexByte(mention, ':')
	from, to, isRange := strings.Cut(mention[colon+1:], "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if colon < 0 || errFirst != nil || errLast != nil || first < 1 || last < first {
		return mention, nil
	}
	return mention[:colon], &text.Range{Start: text.Position{Line: first - 1}, End: text.Position{Line: last}}
}
