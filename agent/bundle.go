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

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/policy"
	"agent-ls/internal/store"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// bundle collects what a message's attachments add to it.
type bundle struct {
	parts  []string
	images []llm.Image
	// seen is what the model learns of files from the attachments.
	seen map[string]history.Seen
	// outside lists the attached documents that lie outside the workspace, which tools may use from now on.
	outside []string
	// room is the bytes that are left for further attachments.
	room int
}

// add appends content inside a tag, cut to room bytes unless room is 0.
func (b *bundle) add(tag, attributes, content string, room int) {
	if room > 0 && len(content) > room {
		content = text.Cut(content, room-100) + "\n[Truncated to fit the context window. Use file_read or ask the user to read on.]"
	}
	b.room -= len(content)
	b.parts = append(b.parts, fmt.Sprintf("<%s %s>\n%s\n</%[1]s>", tag, attributes, strings.TrimSuffix(content, "\n")))
}

// attach adds one attachment, in at most room bytes.
func (t *turn) attach(ctx context.Context, b *bundle, a Attachment, room int) error {
	switch {
	case a.isReused():
		t.attachAgain(b, a.earlier)
		return nil
	case a.Image.Data != "":
		b.images = append(b.images, a.Image)
		return nil
	case a.Server != "":
		return t.attachResource(ctx, b, a, room)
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
		b.outside = append(b.outside, p.Real)
	}
	if node, _ := ws.Stat(p); node.Kind == workspace.Dir {
		return t.attachFolder(ctx, b, p, room)
	}
	switch {
	case imageTypes[strings.ToLower(path.Ext(p.Name))] != "":
		return t.attachAsRead(ctx, p.Name, func() error { return attachImage(ws, b, p) })
	case a.Document.Range != nil:
		return t.attachAsRead(ctx, p.Name, func() error { return t.attachSelection(b, a.Document, room) })
	}
	return t.attachFile(ctx, b, p.Name, room)
}

// attachSelection adds a selection, and records that the model has seen a part of its file. That keeps
// file_write from replacing the whole file with what the model took for all of it.
func (t *turn) attachSelection(b *bundle, selection workspace.Selection, room int) error {
	span, err := t.agent.ws.SpanOf(selection)
	if err != nil {
		return err
	}
	selected := span.Text[span.Start:span.End]
	b.add("selection", fmt.Sprintf("path=%q lines=%q", span.Path.Name, lineNumbers(*selection.Range)), selected, room)
	seen := cmp.Or(b.seen[span.Path.Real], t.known.Seen[span.Path.Real]).Again(tools.SumOf(span.Text))
	isWholeFile := strings.TrimSpace(selected) == strings.TrimSpace(span.Text)
	isUnaltered := len(selected) <= room && t.setup.catalog.Redact(selected) == selected
	seen.Whole = seen.Whole || isWholeFile && isUnaltered
	b.seen[span.Path.Real] = seen
	return nil
}

// callForAttachment takes a call through the pipeline on the user's behalf. Attaching a file shows it to the
// model just as a read does, so the same rules bind it, and a secret asks first.
func (t *turn) callForAttachment(ctx context.Context, tool string, arguments map[string]string, room int, run planRun) (*tools.Result, error) {
	encoded, _ := json.Marshal(arguments)
	c := &call{Call: llm.Call{ID: store.NewID(), Name: tool, Arguments: string(encoded)}, room: room}
	t.runCalls(ctx, []*call{c}, func(c *call) {
		c.plan.Summary = t.setup.catalog.Redact(fmt.Sprintf("Attach '%s'", arguments["path"]))
		if run != nil {
			c.plan.Run = run
		}
	})
	if !c.result.OK {
		return nil, errors.New(c.result.Summary)
	}
	return c.result, nil
}

// planRun takes the place of a plan's own Run.
type planRun = func(context.Context) (tools.Result, error)

// attachAsRead runs attach, in place of file_read, if the file may be read.
func (t *turn) attachAsRead(ctx context.Context, name string, attach func() error) error {
	_, err := t.callForAttachment(ctx, "file_read", map[string]string{"path": name}, 0, func(context.Context) (tools.Result, error) {
		return tools.Result{ToolResult: agentproto.ToolResult{OK: true}}, attach()
	})
	return err
}

func (t *turn) attachFile(ctx context.Context, b *bundle, name string, room int) error {
	read, err := t.callForAttachment(ctx, "file_read", map[string]string{"path": name}, room, nil)
	if err != nil {
		return err
	}
	maps.Copy(b.seen, read.Seen(t.known.Seen))
	b.add("file", fmt.Sprintf("path=%q", name), read.Content, room)
	return nil
}

// attachImage takes the media type from the file's bytes, as providers refuse one that does not fit them.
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

// attachFolder lists a folder's files, and adds the small ones while there is room. It leaves secrets out.
func (t *turn) attachFolder(ctx context.Context, b *bundle, dir workspace.Path, room int) error {
	ws := t.agent.ws
	found, err := t.callForAttachment(ctx, "file_find", map[string]string{"glob": "*", "path": dir.Name}, room/2, nil)
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(tools.FoundPaths(found.ToolResult), func(name string) bool {
		p, err := ws.Resolve(name)
		return err != nil || ws.IsSecret(p)
	})
	listing := strings.Join(names, "\n")
	if found.Data["wasTruncated"] == true {
		listing += "\n[Truncated. Use file_find to see more.]"
	}
	// The other attachments need what the bundle has beyond this folder's room.
	reserved := b.room - room
	b.add("folder", fmt.Sprintf("path=%q", dir.Name), listing, room)
	for _, name := range names[:min(len(names), maxFolderFiles)] {
		p, _ := ws.Resolve(name)
		if node, err := ws.Stat(p); err == nil && node.Size <= int64(min(maxFolderFileBytes, b.room-reserved)) {
			// A file that is binary, or that a rule denies, is only named. The read gets no limit, as the file is known to fit.
			_ = t.attachFile(ctx, b, name, 0)
		}
	}
	return nil
}

// MayQuote reports whether a document's text may go to the model with no question asked.
func (a *Agent) MayQuote(p workspace.Path) bool {
	env := tools.Env{Workspace: a.ws, Unreadable: policy.Unreadable(a.current().deny)}
	return env.MayQuote(p)
}
