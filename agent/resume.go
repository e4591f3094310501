package agent

import (
	"cmp"
	"maps"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/history"
)

// A request can take up an earlier turn in two ways. Resume adds a turn with no message, in which the model goes on
// with all that it knew. ReuseContext replaces a turn, and sends its attachments again as they were.

const (
	resumeNote = "Your last turn ended before its work was done. Go on from where it stopped, and do not repeat what is already done or said."
	reusedNote = "Some attachments are as they were when the user first sent this message. Their files may have changed since."
)

func (r Request) checkTakingUp() error {
	switch {
	case r.Resume && (r.ConversationID == "" || r.Message != "" || r.ReplaceTurnID != ""):
		return failure(ReasonInvalid, "", "resume needs a conversationId, and takes no message or replaceTurnId")
	case r.ReuseContext && r.ReplaceTurnID == "":
		return failure(ReasonInvalid, "", "reuseContext needs a replaceTurnId")
	}
	return nil
}

// takingUp completes a request with what it takes from an earlier turn.
func takingUp(conversation *history.Conversation, req Request) (Request, error) {
	if req.Resume {
		last, found := conversation.Start(conversation.Head)
		if !found {
			return req, failure(reasonNotFound, req.ConversationID, "This conversation has no turn to go on with. Send a message.")
		}
		req.Mode = cmp.Or(req.Mode, last.Mode)
		// A model that never got the message has nothing to go on with, so the message is sent again.
		if opening := conversation.Opening(conversation.Head); !opening.ReachedModel && opening.Message != "" {
			req.Message, req.ReplaceTurnID, req.Resume = opening.Message, conversation.Head, false
		}
	}
	if req.ReuseContext {
		var reused []Attachment
		for _, earlier := range conversation.Opening(req.ReplaceTurnID).Attachments {
			reused = append(reused, Attachment{earlier: &earlier})
		}
		req.Attachments = append(reused, req.Attachments...)
		if req.Message == "" && len(req.Attachments) == 0 {
			return req, checkMessage(req.Message)
		}
	}
	return req, nil
}

// withoutReplaced drops the reused attachments for which the request has a fresh one with the same label.
func (t *turn) withoutReplaced(attachments []Attachment) []Attachment {
	if !slices.ContainsFunc(attachments, Attachment.isReused) {
		return attachments
	}
	fresh := t.labelsOf(slices.DeleteFunc(slices.Clone(attachments), func(a Attachment) bool { return a.isReused() || a.Image.Data != "" }))
	return slices.DeleteFunc(attachments, func(a Attachment) bool { return a.isReused() && slices.Contains(fresh, a.earlier.Label) })
}

func (a Attachment) isReused() bool { return a.earlier != nil }

// attachAgain adds an attachment of a replaced turn. The user has already agreed to whatever it holds.
func (t *turn) attachAgain(b *bundle, earlier *history.Attachment) {
	if earlier.Content != "" {
		b.parts, b.room = append(b.parts, earlier.Content), b.room-len(earlier.Content)
	}
	b.images, b.outside = append(b.images, earlier.Pictures...), append(b.outside, earlier.Outside...)
	maps.Copy(b.seen, earlier.Seen)
	t.allowOutside(earlier.Outside)
	if earlier.Problem != "" {
		t.warn(agentproto.NoticeNotAttached, earlier.Problem)
	}
}

// allowOutside lets tools use documents outside the workspace that were attached earlier, where those are still open.
func (t *turn) allowOutside(stored []string) {
	for _, name := range stored {
		if p, err := t.agent.ws.ResolveRecorded(name); err == nil {
			t.env.Attached = append(t.env.Attached, p)
		}
	}
}
