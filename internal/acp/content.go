package acp

import (
	"cmp"
	"strings"

	"agent-ls/internal/llm"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// block is one piece of a prompt. Type says which fields are set.
type block struct {
	Type, Text, URI, Data, MimeType string
	Resource                        struct{ URI, Text, Blob, MimeType string }
}

// requestFor makes a prompt's message and attachments. An attachment leaves its name in the message, where the user put
// it. Only text blocks can hold a command or a mention.
func requestFor(s *session.Session, blocks []block) (req session.Request, err error) {
	var message strings.Builder
	for i, b := range blocks {
		switch resource := b.Resource; {
		case b.Type == "text":
			message.WriteString(b.Text)
		case b.Type == "image":
			req.Attachments = append(req.Attachments, session.Attachment{Image: llm.Image{MediaType: b.MimeType, Data: b.Data}})
		case b.Type == "resource" && strings.HasPrefix(resource.MimeType, "image/") && resource.Blob != "":
			req.Attachments = append(req.Attachments, session.Attachment{Image: llm.Image{MediaType: resource.MimeType, Data: resource.Blob}})
		case b.Type == "resource" && resource.Blob == "":
			doc := documentAt(s.Workspace(), resource.URI)
			message.WriteString(doc.inMessage())
			req.Attachments = append(req.Attachments, doc.withText(s, resource.Text))
		case b.Type == "resource_link", b.Type == "resource":
			doc := documentAt(s.Workspace(), cmp.Or(b.URI, resource.URI))
			message.WriteString(doc.inMessage())
			if doc.fileURI != "" {
				req.Attachments = append(req.Attachments, doc.asFile())
			}
		default:
			return req, rpc.InvalidParams("prompt[%d] has the type %.40q; send text, image, resource or resource_link", i, b.Type)
		}
	}
	req.Message = message.String()
	return req, nil
}

// document is what a URI in a prompt names.
type document struct {
	name string
	// fileURI is set for a file, and path for one in the workspace.
	fileURI string
	path    *workspace.Path
}

func documentAt(ws *workspace.Workspace, uri string) document {
	// Zed names a selection file:///a.go#L3:9, and a symbol file:///a.go?symbol=f#L3:9.
	fileURI, lines, _ := strings.Cut(uri, "#")
	fileURI, _, _ = strings.Cut(fileURI, "?")
	name, isFile := workspace.FilePath(fileURI)
	if !isFile {
		return document{name: uri}
	}
	doc := document{name: name, fileURI: fileURI}
	if p, err := ws.Resolve(name); err == nil {
		doc.name, doc.path = p.Name, &p
	}
	if lines != "" {
		doc.name += "#" + lines
	}
	return doc
}

// inMessage quotes the name, so that one which begins with a slash or an @ is neither a command nor a mention.
func (d document) inMessage() string { return "`" + d.name + "`" }

func (d document) asFile() session.Attachment {
	return session.Attachment{Document: workspace.Selection{URI: d.fileURI}}
}

// withText attaches a text that the client sent along. A whole file is attached as that file, so that the model may edit it
// without reading it again. So is a secret or a denied file, for the rules to decide about.
func (d document) withText(s *session.Session, sent string) session.Attachment {
	if d.path != nil && (!s.MayQuote(*d.path) || holds(s.Workspace(), *d.path, sent)) {
		return d.asFile()
	}
	return session.Attachment{Label: cmp.Or(d.name, "text"), Text: sent}
}

func holds(ws *workspace.Workspace, p workspace.Path, want string) bool {
	node, errLoad := ws.Load(p)
	content, _, errText := node.Text()
	return cmp.Or(errLoad, errText) == nil && node.Kind == workspace.File && text.Fingerprint(content) == text.Fingerprint(want)
}
