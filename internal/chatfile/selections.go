package chatfile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

// A selection larger than maxQuotedBytes is named in a chat file, not quoted.
const maxQuotedBytes = 16 << 10

// Discuss asks about a selection in a new chat file. Any change that the model then wants is asked about as usual.
func (c *Chats) Discuss(selection workspace.Selection, prompt string) error {
	reference, err := c.reference(selection)
	if err != nil {
		return err
	}
	req := session.Request{Message: Inert(prompt) + "\n\n" + Inert(reference), Attachments: c.wholeFileOf(selection)}
	if len(c.ws.Folders()) == 0 {
		_, err := c.runUnwatched(req, "")
		return err
	}
	return c.askInNew(prompt, req)
}

// Rewrite changes a selection in place. Choosing the action is the user's consent for that range, and for nothing else.
// instruction is the ai: comment to remove afterwards, or "".
func (c *Chats) Rewrite(selection workspace.Selection, prompt, instruction string) error {
	req := session.Request{Message: prompt, Attachments: c.wholeFileOf(selection), EditRange: &selection, Instruction: instruction}
	_, err := c.runUnwatched(req, prompt)
	return err
}

// Fix is Rewrite for a finding of a review. It reports whether anything was changed.
func (c *Chats) Fix(selection workspace.Selection, prompt string) (changed bool, err error) {
	return c.runUnwatched(session.Request{Message: prompt, Attachments: c.wholeFileOf(selection), EditRange: &selection}, "Fix a finding")
}

// Mention writes a path as an @ mention.
func Mention(name string) string {
	if strings.ContainsAny(name, " \t") {
		return `@"` + name + `"`
	}
	return "@" + name
}

// wholeFileOf attaches a selection's file for context, unless that would need a question of its own.
func (c *Chats) wholeFileOf(selection workspace.Selection) []session.Attachment {
	if p, err := c.ws.ResolveDocument(selection.URI); err != nil || !c.session.MayQuote(p) {
		return nil
	}
	return []session.Attachment{{Document: c.ws.Select(selection.URI, nil)}}
}

// reference writes a selection for a message. It is quoted, but a secret or a large one becomes an @ mention.
func (c *Chats) reference(selection workspace.Selection) (string, error) {
	span, err := c.ws.SpanOf(selection)
	if err != nil {
		return "", err
	}
	selected := strings.TrimRight(span.Text[span.Start:span.End], "\r\n")
	firstLine := strings.Count(span.Text[:span.Start], "\n") + 1
	lines := fmt.Sprintf("%d-%d", firstLine, firstLine+strings.Count(selected, "\n"))
	inWorkspace := span.Path.Rel() != ""
	if !c.session.MayQuote(span.Path) || len(selected) > maxQuotedBytes && inWorkspace {
		return Mention(span.Path.Name) + ":" + lines, nil
	}
	language := strings.Trim(path.Ext(span.Path.Name), ".`")
	return fmt.Sprintf("%q, lines %s:\n\n%s", span.Path.Name, lines, markdown.Quote(language, text.Printable(selected))), nil
}

// longestToldRemark is the bytes of a closing remark that still fit a status line beside the names of the changed files.
const longestToldRemark = 160

// runUnwatched runs a turn that has no chat file. If the model changes nothing, or ends with a long remark, its answer opens in one.
func (c *Chats) runUnwatched(req session.Request, title string) (changed bool, err error) {
	job := c.session.StartJob(c.session.Context(), nil)
	defer job.End()
	message := Inert(req.Message)
	transcript, model := NewTranscript(message), ""
	req.Emit = func(event agentproto.Event) {
		if event.Type == agentproto.EventStart {
			model = event.Model
		}
		transcript.Add(event)
		// The closing message below names what is unsaved. A second message would make Neovim wait for a key.
		if event.Code != agentproto.NoticeUnsaved {
			c.session.TellIfWarning(event)
		}
	}
	result, err := job.Chat(req)
	// Helix clears its status line when progress ends, so the job must end before the closing message.
	job.End()
	changed = len(result.Changes) > 0
	remark := strings.Join(strings.Fields(result.Remark), " ")
	switch {
	case err != nil:
		return false, err
	case changed || result.StopReason == agentproto.StopDenied:
		// It is one message, as Helix shows only the last, and Neovim waits for a key after two.
		closing := fmt.Sprintf("%s changed %s.", model, c.namesOfChanged(result.Changes))
		if len(remark) <= longestToldRemark || len(c.ws.Folders()) == 0 {
			c.session.Tell(session.LevelInfo, strings.TrimSpace(closing+" "+remark))
			return changed, nil
		}
		c.session.Tell(session.LevelInfo, closing)
	case len(c.ws.Folders()) == 0:
		c.session.Tell(session.LevelInfo, result.Text)
		return false, nil
	}
	uri, err := c.createAnswered(title, message, transcript)
	if err == nil {
		c.show(uri)
	}
	return changed, err
}

func (c *Chats) namesOfChanged(changes []agentproto.Change) string {
	var names []string
	unsaved := c.ws.Unsaved()
	for _, change := range changes {
		name := workspace.BaseName(change.URI)
		if slices.ContainsFunc(unsaved, func(buffer workspace.UnsavedBuffer) bool { return buffer.URI == change.URI }) {
			name += " (unsaved)"
		}
		names = append(names, name)
	}
	return cmp.Or(workspace.ListNames(names), "nothing")
}
