package agent

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

const (
	maxAttachments = 200
	maxImages      = 20
	// In base64, which is how providers count.
	maxImageBytes = 10 << 20
	// A folder's files come along whole up to this size; larger ones are only named.
	maxFolderFileBytes = 16 << 10
	maxFolderFiles     = 50
)

var imageTypes = map[string]string{".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp"}

// Attachment is a file, selection or folder, a labelled text, or an image.
type Attachment struct {
	Document    workspace.Selection
	Text, Label string
	Image       llm.Image
}

func checkAttachments(attachments []Attachment) error {
	if len(attachments) > maxAttachments {
		return failure(ReasonInvalid, "", "context has more than the limit of %d items", maxAttachments)
	}
	images := 0
	for i, a := range attachments {
		switch {
		case a.Image.Data == "" && a.Document.URI == "" && a.Text == "" && a.Label == "":
			return failure(ReasonInvalid, "", "context[%d] has no uri, text or image", i)
		case a.Image.Data == "":
			continue
		case !isImageType(a.Image.MediaType):
			return failure(ReasonInvalid, "", "context[%d] has the mediaType %q; use image/png, image/jpeg, image/gif or image/webp", i, a.Image.MediaType)
		case len(a.Image.Data) > maxImageBytes:
			return failure(ReasonInvalid, "", "context[%d] is an image above the limit of %d MB in base64; scale it down", i, maxImageBytes>>20)
		}
		if _, err := base64.StdEncoding.DecodeString(a.Image.Data); err != nil {
			return failure(ReasonInvalid, "", "context[%d].image is not base64", i)
		}
		if images++; images > maxImages {
			return failure(ReasonInvalid, "", "context has more than the limit of %d images", maxImages)
		}
	}
	return nil
}

// withoutRepeats keeps the first of those that name the same document and range, which would
// otherwise take twice the room and, for a secret, two questions.
func withoutRepeats(attachments []Attachment) []Attachment {
	type place struct {
		real    string
		isWhole bool
		within  text.Range
	}
	taken := map[place]bool{}
	return slices.DeleteFunc(attachments, func(a Attachment) bool {
		if a.Document.URI == "" {
			return false
		}
		key := place{real: workspace.RealOf(a.Document.URI, false), isWhole: a.Document.Range == nil}
		if !key.isWhole {
			key.within = *a.Document.Range
		}
		repeated := taken[key]
		taken[key] = true
		return repeated
	})
}

func (a Attachment) label(ws *workspace.Workspace) string {
	switch {
	case a.Image.Data != "":
		return "image"
	case a.Document.URI == "":
		return cmp.Or(a.Label, "text")
	}
	name := a.Document.URI
	if p, err := ws.ResolveDocument(name); err == nil {
		name = p.Name
	}
	if a.Document.Range != nil {
		name += ":" + lineNumbers(*a.Document.Range)
	}
	return name
}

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

// bundle collects a message's attachments.
type bundle struct {
	parts  []string
	images []llm.Image
	seen   map[string]history.Seen
	// attached holds the documents outside the workspace, which tools may use from now on.
	attached []string
	room     int
}

func (b *bundle) add(tag, attributes, content string, room int) {
	if len(content) > room {
		content = text.Cut(content, room-100) + "\n[Truncated to fit the context window. Use file_read or ask the user to read on.]"
	}
	b.room -= len(content)
	b.parts = append(b.parts, fmt.Sprintf("<%s %s>\n%s\n</%[1]s>", tag, attributes, strings.TrimSuffix(content, "\n")))
}

func (t *turn) attach(ctx context.Context, b *bundle, a Attachment, room int) error {
	switch {
	case a.Image.Data != "":
		b.images = append(b.images, a.Image)
		return nil
	case a.Document.URI == "":
		b.add("attachment", fmt.Sprintf("label=%q", a.Label), a.Text, room)
		return nil
	}
	ws := t.agent.ws
	p, err := ws.ResolveDocument(a.Document.URI)
	if err != nil {
		return err
	}
	if p.Rel() == "" {
		t.env.Attached = append(t.env.Attached, p)
		b.attached = append(b.attached, p.Real)
	}
	if node, _ := ws.Stat(p); node.Kind == workspace.Dir {
		return t.attachFolder(ctx, b, p, room)
	}
	// Attaching is reading, so it passes the gate as a read: a secret asks first.
	c := t.ownCall(ctx, "file_read", map[string]any{"path": p.Name}, room)
	if c.result == nil && len(c.plan.Sensitive) > 0 {
		c.plan.Summary = fmt.Sprintf("Attach '%s'", p.Name)
		if !t.runsUnasked(c.plan) {
			t.askAbout(ctx, c)
		}
	}
	switch {
	case c.result != nil:
		return errors.New(c.result.Message)
	case imageTypes[strings.ToLower(path.Ext(p.Name))] != "":
		return attachImage(ws, b, p)
	case a.Document.Range != nil:
		return t.attachSelection(b, a.Document, room)
	}
	return t.attachFile(ctx, b, c, p.Name, room)
}

// attachSelection counts as reading a part, or a model could take the selection for the file and overwrite the rest.
func (t *turn) attachSelection(b *bundle, selection workspace.Selection, room int) error {
	span, err := t.agent.ws.SpanOf(selection)
	if err != nil {
		return err
	}
	selected := span.Text[span.Start:span.End]
	b.add("selection", fmt.Sprintf("path=%q lines=%q", span.Path.Name, lineNumbers(*selection.Range)), selected, room)
	seen := cmp.Or(b.seen[span.Path.Real], t.known.Seen[span.Path.Real])
	if sum := tools.SumOf(span.Text); seen.Sum != sum {
		seen = history.Seen{Sum: sum}
	}
	isAll := strings.TrimSpace(selected) == strings.TrimSpace(span.Text) && len(selected) <= room && !t.redact(&selected)
	seen.Stale, seen.Whole = false, seen.Whole || isAll
	b.seen[span.Path.Real] = seen
	return nil
}

func (t *turn) ownCall(ctx context.Context, tool string, arguments map[string]any, room int) *call {
	encoded, _ := json.Marshal(arguments)
	return t.prepare(ctx, llm.Call{ID: store.NewID(), Name: tool, Arguments: string(encoded)}, room)
}

func (t *turn) attachFile(ctx context.Context, b *bundle, read *call, name string, room int) error {
	if t.execute(ctx, read); !read.result.OK {
		return errors.New(read.result.Message)
	}
	maps.Copy(b.seen, read.result.Seen(t.known.Seen))
	b.add("file", fmt.Sprintf("path=%q", name), read.result.Content, room)
	return nil
}

// attachImage goes by the file's bytes, as providers refuse a media type that does not fit them.
func attachImage(ws *workspace.Workspace, b *bundle, p workspace.Path) error {
	node, err := ws.LoadUpTo(p, int64(base64.StdEncoding.DecodedLen(maxImageBytes)))
	mediaType := http.DetectContentType(node.Data)
	switch {
	case err != nil:
		return err
	case !node.Loaded || len(b.images) >= maxImages:
		return fmt.Errorf("the limit is %d images of %d MB in base64", maxImages, maxImageBytes>>20)
	case !isImageType(mediaType):
		return errors.New("it holds no PNG, JPEG, GIF or WebP image")
	}
	b.images = append(b.images, llm.Image{MediaType: mediaType, Data: base64.StdEncoding.EncodeToString(node.Data)})
	return nil
}

func isImageType(mediaType string) bool {
	return slices.Contains(slices.Collect(maps.Values(imageTypes)), mediaType)
}

// attachFolder names a folder's files, and adds the small ones while there is room. It leaves its secrets out.
func (t *turn) attachFolder(ctx context.Context, b *bundle, dir workspace.Path, room int) error {
	ws := t.agent.ws
	find := t.ownCall(ctx, "file_find", map[string]any{"glob": "*", "path": dir.Name}, room/2)
	if t.execute(ctx, find); !find.result.OK {
		return errors.New(find.result.Message)
	}
	names := slices.DeleteFunc(tools.FoundPaths(find.result.ToolResult), func(name string) bool {
		p, err := ws.Resolve(name)
		return err != nil || ws.IsSecret(p)
	})
	listing := strings.Join(names, "\n")
	if find.result.Data["wasTruncated"] == true {
		listing += "\n[Truncated. Use file_find to see more.]"
	}
	floor := b.room - room
	b.add("folder", fmt.Sprintf("path=%q", dir.Name), listing, room)
	for _, name := range names[:min(len(names), maxFolderFiles)] {
		read := t.ownCall(ctx, "file_read", map[string]any{"path": name}, 0)
		if read.result != nil {
			continue
		}
		if node, _ := ws.Stat(read.plan.Paths[0]); node.Size <= int64(min(maxFolderFileBytes, b.room-floor)) {
			_ = t.attachFile(ctx, b, read, name, b.room-floor) // a binary file stays merely named
		}
	}
	return nil
}

// MayQuote reports whether a document's text may go to the model with no question asked.
func (a *Agent) MayQuote(p workspace.Path) bool {
	env := tools.Env{Workspace: a.ws, Unreadable: unreadableBy(a.ws, a.current().settings.Approval.Deny)}
	return env.MayQuote(p)
}
