package history

import (
	"cmp"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
)

// Sent locates one attachment within its record's Message, so that it can be sent again without being stored twice.
type Sent struct {
	Label string `json:"label"`
	// Text is a range of bytes of the message's text, and Images a range of its images. Each is a start and an end.
	Text   [2]int `json:"text,omitzero"`
	Images [2]int `json:"images,omitzero"`
	// Seen and Outside are this attachment's share of the record's Seen and Attached.
	Seen    map[string]Seen `json:"seen,omitempty"`
	Outside []string        `json:"outside,omitempty"`
	// Derived marks one that follows from the message's words, such as an @ mention.
	Derived bool `json:"derived,omitzero"`
	// Problem says why it could not be attached.
	Problem string `json:"problem,omitzero"`
}

// Attachment is what a Sent stood for.
type Attachment struct {
	Sent
	Content  string
	Pictures []llm.Image
}

// Opening is how a turn began, as the user saw it.
type Opening struct {
	Message string
	// Attachments are those that the client gave, with their content at the time.
	Attachments []Attachment
	// ReachedModel is false for a turn that ended before its message joined the model's history.
	ReachedModel bool
}

// Opening returns the message and the attachments of a turn, or the zero value if there is no such turn.
func (c *Conversation) Opening(turnID string) (opening Opening) {
	t := c.turns[turnID]
	if t == nil {
		return opening
	}
	var start agentproto.Event
	_ = store.Decode(t.records[0].Event, &start) // Where the start was lost, the message is taken from its record.
	opening.Message = cmp.Or(start.Message, t.said())
	first := slices.IndexFunc(t.records, func(r *Record) bool { return r.Message != nil })
	if first < 0 {
		return opening
	}
	record := t.records[first]
	opening.ReachedModel = true
	if record.Sent == nil && len(start.Attachments) > 0 {
		opening.Attachments = []Attachment{record.attachmentsAsOne(start.Attachments)}
	}
	for _, sent := range record.Sent {
		content, images := record.Message.Text, record.Message.Images
		if !sent.Derived && isRangeOf(sent.Text, len(content)) && isRangeOf(sent.Images, len(images)) {
			opening.Attachments = append(opening.Attachments,
				Attachment{sent, content[sent.Text[0]:sent.Text[1]], images[sent.Images[0]:sent.Images[1]]})
		}
	}
	return opening
}

func isRangeOf(r [2]int, length int) bool { return 0 <= r[0] && r[0] <= r[1] && r[1] <= length }

// attachmentsAsOne is for a message that was stored without Sent. Its attachments lie between its notes and its words.
func (r *Record) attachmentsAsOne(labels []string) Attachment {
	content := strings.TrimSuffix(r.Message.Text, r.Said)
	if strings.HasPrefix(content, "<notes>\n") {
		_, content, _ = strings.Cut(content, "\n</notes>\n\n")
	}
	sent := Sent{Label: strings.Join(labels, ", "), Seen: r.Seen, Outside: r.Attached}
	return Attachment{sent, strings.TrimSuffix(content, "\n\n"), r.Message.Images}
}

// CountFrom returns how many turns of the latest branch are a turn or follow it. That is 0 for a turn of another branch.
func (c *Conversation) CountFrom(turnID string) int {
	branch := c.branch(c.Head)
	if i := slices.IndexFunc(branch, func(t *turn) bool { return t.id == turnID }); i >= 0 {
		return len(branch) - i
	}
	return 0
}
