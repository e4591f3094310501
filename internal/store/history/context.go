package history

import (
	"cmp"
	"maps"
	"slices"

	"agent-ls/internal/llm"
)

const interrupted = "agent-ls stopped before this call had a result. It may or may not have run, so check before you repeat it."

// Context is what the model knows at one point of a conversation. Even if records were lost, its messages form a
// history that providers accept, in which each call has exactly one result.
type Context struct {
	Prefix   Prefix
	Messages []llm.Message
	// Said holds the user's own messages, also those that a summary has replaced.
	Said []string
	// Untold, Attached, RefusedImages and Seen collect the fields of Record with the same names.
	Untold        []string
	Attached      []string
	RefusedImages []string
	Seen          map[string]Seen
	// Surroundings is what the model was last told of git's state.
	Surroundings string
	// Tokens is the provider's count of the prefix and the first Counted messages.
	Tokens, Counted int

	// opening is set from a turn's start until its first message. That message delivers Untold, which is then cleared.
	opening bool
}

// Context replays the branch that ends with a turn. With no turn, it is empty.
func (c *Conversation) Context(last string) *Context {
	known := &Context{Seen: map[string]Seen{}}
	for _, t := range c.branch(last) {
		for _, r := range t.records {
			known.Add(*r)
		}
		// Providers sign reasoning together with all that preceded it. With a line lost, those signatures are
		// invalid, and clearing the prefix makes the next turn drop them.
		if t.damaged {
			known.Prefix = Prefix{}
		}
	}
	return known
}

// Add updates the context with the next record.
func (k *Context) Add(r Record) {
	k.opening = k.opening || r.Start != nil
	if r.Prefix != nil {
		k.Prefix = *r.Prefix
		k.startAfresh()
	}
	if r.Summary != "" {
		kept := k.Messages[len(k.Messages)-min(max(r.Kept, 0), len(k.Messages)):]
		if len(kept) > 0 && kept[0].Role == llm.RoleTool {
			kept = kept[1:]
		}
		k.Messages = append([]llm.Message{{Role: llm.RoleUser, Text: r.Summary}}, kept...)
		k.startAfresh()
		k.Surroundings = ""
		maps.DeleteFunc(k.Seen, func(_ string, seen Seen) bool { return seen.Instructions })
	}
	if r.Message != nil {
		k.addMessage(*r.Message)
	}
	if r.Result != nil {
		k.addResult(*r.Result)
	}
	if r.Said != "" {
		k.Said = append(k.Said, cmp.Or(r.Expanded, r.Said))
	}
	k.Surroundings = cmp.Or(r.Surroundings, k.Surroundings)
	if r.Untold != "" {
		k.Untold = append(k.Untold, r.Untold)
	}
	if r.Tokens > 0 {
		k.Tokens, k.Counted = r.Tokens, len(k.Messages)
		if k.Counted > 0 && k.Messages[k.Counted-1].Role == llm.RoleTool {
			k.Counted--
		}
	}
	maps.Copy(k.Seen, r.Seen)
	k.Attached = append(k.Attached, r.Attached...)
	k.RefusedImages = append(k.RefusedImages, r.RefusedImages...)
}

// startAfresh drops the token count and the signed reasoning. Both are valid only while the messages before them stay
// the same.
func (k *Context) startAfresh() {
	k.Tokens, k.Counted = 0, 0
	for i := range k.Messages {
		k.Messages[i].Opaque = nil
	}
}

func (k *Context) addMessage(m llm.Message) {
	if m.Role != llm.RoleUser && m.Role != llm.RoleAssistant {
		return
	}
	if len(k.Messages) == 0 && m.Role != llm.RoleUser {
		k.Messages = append(k.Messages, llm.Message{Role: llm.RoleUser, Text: "(The start of this conversation was lost.)"})
	}
	m.Results = nil
	if m.Role == llm.RoleUser {
		m.Calls = nil
		if k.opening {
			k.Untold, k.opening = nil, false
		}
	}
	k.Messages = append(k.Messages, m)
	if len(m.Calls) == 0 {
		return
	}
	// Each call starts out as interrupted, and addResult replaces that with the real result.
	results := make([]llm.Result, len(m.Calls))
	for i, call := range m.Calls {
		results[i] = llm.Result{CallID: call.ID, Text: interrupted, IsError: true}
	}
	k.Messages = append(k.Messages, llm.Message{Role: llm.RoleTool, Results: results})
}

func (k *Context) addResult(result llm.Result) {
	if len(k.Messages) == 0 {
		return
	}
	results := k.Messages[len(k.Messages)-1].Results
	if i := slices.IndexFunc(results, func(r llm.Result) bool { return r.CallID == result.CallID && r.Text == interrupted }); i >= 0 {
		results[i] = result
	}
}
