package acp

import (
	"cmp"
	"strings"

	"agent-ls/internal/llm"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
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
			req.Attachments = append(req.Attachments, s.AttachText(doc.fileURI, cmp.Or(doc.name, "text"), resource.Text))
		case b.Type == "resource_link", b.Type == "resource":
			doc := documentAt(s.Workspace(), cmp.Or(b.URI, resource.URI))
			message.WriteString(doc.inMessage())
			if doc.fileURI != "" {
				req.Attachments = append(req.Attachments, session.Attachment{Document: workspace.Selection{URI: doc.fileURI}})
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
	// fileURI is set for a file.
	fileURI string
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
		doc.name = p.Name
	}
	if lines != "" {
		doc.name += "#" + lines
	}
	return doc
}

// inMessage quotes the name, so that one which begins with a slash or an @ is neither a command nor a mention.
func (d document) inMessage() string { return "`" + d.name + "`" }
