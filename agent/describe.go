package agent

import (
	"context"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/workspace"
)

// DescribeAttachments names attachments for the user, and leaves out those that repeat an earlier one.
func (a *Agent) DescribeAttachments(attachments []Attachment) (items []agentproto.DescribedItem, err error) {
	if err := checkAttachments(attachments); err != nil {
		return nil, err
	}
	isRepeat := repeatTest()
	for i, attachment := range attachments {
		if !isRepeat(attachment) {
			items = append(items, agentproto.DescribedItem{Index: i, Label: attachment.label(a.ws), Mention: attachment.mention(a.ws)})
		}
	}
	return items, nil
}

// mention returns the text that attaches the same from within a message, or "" if there is none.
func (a Attachment) mention(ws *workspace.Workspace) string {
	name, lines := a.Server+":"+a.Document.URI, ""
	if a.Server == "" {
		p, err := ws.ResolveDocument(a.Document.URI)
		if err != nil || p.Rel() == "" {
			return ""
		}
		name = ws.LabelOf(p)
	}
	if a.Document.Range != nil {
		lines = ":" + lineNumbers(*a.Document.Range)
	}
	switch {
	case strings.ContainsAny(name, "\"\r\n"):
		return ""
	case strings.ContainsAny(name, " \t"):
		return `@"` + name + `"` + lines
	}
	return "@" + name + lines
}

// ResolvePath finds what a path means that the user or the model wrote, as an @ mention would.
func (a *Agent) ResolvePath(reference string) agentproto.ResolvePathResult {
	selection, found := findMention(a.ws, reference)
	if !found {
		return agentproto.ResolvePathResult{}
	}
	p, _ := a.ws.ResolveDocument(selection.URI)
	node, _ := a.ws.Stat(p)
	return agentproto.ResolvePathResult{URI: selection.URI, Range: selection.Range, Directory: node.Kind == workspace.Dir}
}

// Providers lists what a first run can offer.
func (a *Agent) Providers() []agentproto.Provider { return a.current().catalog.Choices() }

// CheckProvider tries an address and a key before they are saved.
func (a *Agent) CheckProvider(ctx context.Context, params agentproto.CheckProviderParams) agentproto.CheckProviderResult {
	return a.current().catalog.Check(ctx, params)
}
