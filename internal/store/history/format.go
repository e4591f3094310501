// Package history keeps conversations on disk, one append-only file each.
//
// Each turn names its parent, so the turns form a tree and a retry only appends. A line of the file is a Record
// (format.go). Context replays records for the model, and Conversation.Events for the user. Start at Store.Take.
package history

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/store"
)

// docs/storage.md describes this format. Released versions must keep opening.
const (
	formatName    = "agent-ls conversation"
	formatVersion = 1
)

type header struct {
	store.Header
	Title string `json:"title"`
}

// Record is one line: something that a turn adds to what the model sees, to what the user sees, or both.
type Record struct {
	Turn string `json:"turn,omitzero"`

	Start  *Start  `json:"start,omitzero"`
	Prefix *Prefix `json:"prefix,omitzero"`
	// Message is the user's or the model's. The model's also stands for its text and reasoning events.
	Message *llm.Message `json:"message,omitzero"`
	// Result answers a call.
	Result *llm.Result `json:"result,omitzero"`
	// SameContent says that Event leaves out its result's content, which is Result's text.
	SameContent bool `json:"sameContent,omitzero"`
	// Summary replaces all earlier messages except the last Kept. A step's results count as one message.
	Summary string `json:"summary,omitzero"`
	Kept    int    `json:"kept,omitzero"`
	// Said is the user's own words within Message or Result, which a summary repeats.
	Said string `json:"said,omitzero"`
	// Expanded is what Said stood for, where that was a command. A summary repeats it too.
	Expanded string `json:"expanded,omitzero"`
	// Held replaces that of the turn's Start, after a command in a steering message.
	Held *Held `json:"held,omitzero"`
	// Mode is set where the user changed the mode while the turn ran.
	Mode agentproto.Mode `json:"mode,omitzero"`
	// Surroundings is what Message told the model of git's state, which is told again only when it changes.
	Surroundings string `json:"surroundings,omitzero"`
	// Untold is a note for the model, to be sent with the user's next message.
	Untold string `json:"untold,omitzero"`
	// Seen is what the model now knows of files, by path.
	Seen map[string]Seen `json:"seen,omitempty"`
	// Attached are the documents outside the workspace that came with Message.
	Attached []string `json:"attached,omitempty"`
	// Sent says where in Message each attachment lies.
	Sent []Sent `json:"sent,omitempty"`
	// Rewound says that the user went back to just before this turn, so its parent is the latest turn again.
	Rewound bool `json:"rewound,omitzero"`
	// Tokens is the size of the context after Message, as the provider counted it.
	Tokens int `json:"tokens,omitzero"`
	// Cost is the US dollars of one request. Unpriced marks a request of unknown cost in a turn that has costs.
	Cost     *float64 `json:"cost,omitzero"`
	Unpriced bool     `json:"unpriced,omitzero"`
	// RefusedImages identifies images that a model refused, and that it is not sent again.
	RefusedImages []string `json:"refusedImages,omitempty"`

	// Event stays undecoded until a client asks for it.
	Event jsontext.Value `json:"event,omitzero"`
}

// Start opens a turn.
type Start struct {
	Parent string          `json:"parent,omitzero"`
	At     time.Time       `json:"at"`
	Model  string          `json:"model"`
	Mode   agentproto.Mode `json:"mode"`
	Held   Held            `json:"held,omitzero"`
	// Local marks a turn that the model did not see, such as a bare /plan.
	Local bool `json:"local,omitzero"`
	// Said is the message that opened the turn. Conversation.Start takes it from the turn's later records.
	Said string `json:"-"`
}

// Held is what commands such as /plan and /model have chosen for the later turns that ask for nothing else.
type Held struct {
	Mode  agentproto.Mode `json:"mode,omitzero"`
	Model string          `json:"model,omitzero"`
}

// Prefix fixes the start of every later request. Signed reasoning from before a new prefix is not sent again.
type Prefix struct {
	Model  string `json:"model"`
	System string `json:"system"`
	// Tools is a digest of the tools on offer.
	Tools string `json:"tools"`
}

// Seen is the state of a file when the model last read or changed it.
type Seen struct {
	Sum string `json:"sum"`
	// Whole is set if the model has read the whole file. If not, it has read lines 1 to Through.
	Through int  `json:"through,omitzero"`
	Whole   bool `json:"whole,omitzero"`
	// Instructions marks an AGENTS.md that came with a result.
	Instructions bool `json:"instructions,omitzero"`
	// Stale says that the model has been told that the file changed.
	Stale bool `json:"stale,omitzero"`
}

// WithEvent returns the record with the event that shows it to the user. A result's text is stored only once.
func (r Record) WithEvent(event agentproto.Event) Record {
	if r.Result != nil && event.Result != nil && event.Result.Content == r.Result.Text && r.Result.Text != "" {
		result := *event.Result
		result.Content, event.Result, r.SameContent = "", &result, true
	}
	// An event holds only JSON types, so encoding cannot fail.
	r.Event, _ = store.Encode(event)
	return r
}
