package agent

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"agent-ls/internal/llm"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

const (
	maxAttachments = 200
	maxImages      = 20
	// This is the size in base64, which is how providers count.
	maxImageBytes = 10 << 20
	// A folder's files come along whole up to this size; larger ones are only named.
	maxFolderFileBytes = 16 << 10
	maxFolderFiles     = 50
)

var imageTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
}

// Attachment is a file, selection or folder, a labelled text, an image, or a resource of an MCP server.
type Attachment struct {
	Document    workspace.Selection
	Text, Label string
	Image       llm.Image
	// Server names the MCP server whose resource Document.URI is.
	Server string
	// Implicit marks one that the editor added by itself, so that the user does not miss it where it is not sent.
	Implicit bool

	// earlier is set, in place of all else, for an attachment of the turn that this one replaces.
	earlier *history.Attachment
	// isDerived marks one that follows from the message's words, such as an @ mention.
	isDerived bool
}

func checkAttachments(attachments []Attachment) error {
	if len(attachments) > maxAttachments {
		return failure(ReasonInvalid, "", "context has more than the limit of %d items", maxAttachments)
	}
	images := 0
	for i, a := range attachments {
		switch {
		case a.Server != "" && a.Document.URI == "":
			return failure(ReasonInvalid, "", "context[%d] has a server, but no uri of a resource", i)
		case a.Image.Data == "" && a.Document.URI == "" && a.Text == "" && a.Label == "":
			return failure(ReasonInvalid, "", "context[%d] has no uri, text or image", i)
		case a.Image.Data == "":
			continue
		case !isImageType(a.Image.MediaType):
			return failure(ReasonInvalid, "", "context[%d] has the mediaType %q; use image/png, image/jpeg, image/gif or image/webp",
				i, a.Image.MediaType)
		case len(a.Image.Data) > maxImageBytes:
			return failure(ReasonInvalid, "", "context[%d] is an image above the limit of %d MB in base64; scale it down", i, maxImageBytes>>20)
		}
		if _, err := base64.StdEncoding.DecodeString(a.Image.Data); err != nil {
			return failure(ReasonInvalid, "", "context[%d].image is not base64", i)
		}
		images++
		if images > maxImages {
			return failure(ReasonInvalid, "", "context has more than the limit of %d images", maxImages)
		}
	}
	return nil
}

// withoutRepeats drops attachments that name the same document and range as an earlier one. They would
// take twice the room and, for a secret, two questions.
func withoutRepeats(attachments []Attachment) []Attachment {
	return slices.DeleteFunc(attachments, repeatTest())
}

// repeatTest returns a function that reports whether it has been given the same document and range before.
func repeatTest() func(Attachment) bool {
	type place struct {
		server  string
		real    string
		isWhole bool
		within  text.Range
	}
	taken := map[place]bool{}
	return func(a Attachment) bool {
		if a.Document.URI == "" {
			return false
		}
		key := place{real: workspace.RealOf(a.Document.URI, false), isWhole: a.Document.Range == nil}
		if a.Server != "" {
			key = place{server: a.Server, real: a.Document.URI}
		} else if !key.isWhole {
			key.within = *a.Document.Range
		}
		repeated := taken[key]
		taken[key] = true
		return repeated
	}
}

// label names an attachment for the user, such as "main.go:3-9".
func (a Attachment) label(ws *workspace.Workspace) string {
	switch {
	case a.isReused():
		return a.earlier.Label
	case a.Image.Data != "":
		return "image"
	case a.Server != "":
		return a.Server + ":" + a.Document.URI
	case a.Document.URI == "":
		return cmp.Or(a.Label, "text")
	}
	name := a.Document.URI
	if p, err := ws.ResolveDocument(name); err == nil {
		name = ws.LabelOf(p)
	}
	if a.Document.Range != nil {
		name += ":" + lineNumbers(*a.Document.Range)
	}
	return name
}

// lineNumbers gives the lines of a range, from 1. A range that ends at the start of a line does not include that line.
func lineNumbers(r text.Range) string {
	first, last := r.Start.Line+1, r.End.Line+min(r.End.Character, 1)
	if last <= first {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

func (t *turn) labelsOf(attachments []Attachment) (labels []string) {
	for _, a := range attachments {
		labels = append(labels, t.setup.catalog.Redact(a.label(t.agent.ws)))
	}
	return labels
}

func isImageType(mediaType string) bool {
	return slices.Contains(slices.Collect(maps.Values(imageTypes)), mediaType)
}
