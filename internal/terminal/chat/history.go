package chat

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal"
)

// recalledConversations is how many of the folder's conversations fill the history at the start. The history has no
// file of its own, so deleting a conversation leaves no copy of its messages.
const recalledConversations = 10

// history is the earlier messages, newest first.
type history struct {
	entries []string
	// depth is how many entries the user has gone back. draft is what the input held before that.
	depth int
	draft []cell
}

func (h *history) add(text string) {
	h.entries = slices.Insert(slices.DeleteFunc(h.entries, func(entry string) bool { return entry == text }), 0, text)
	h.depth = 0
}

// recall puts an older or a newer message in the input.
func (h *history) recall(in *input, older int) {
	depth := h.depth + older
	if depth < 0 || depth > len(h.entries) {
		return
	}
	if h.depth == 0 {
		h.draft = in.cells
	}
	h.depth = depth
	in.clear()
	if depth == 0 {
		in.insertCells(h.draft...)
	} else {
		in.paste(h.entries[depth-1])
	}
}

// loadHistory ignores errors: a conversation that cannot be read says why when it is resumed.
func (a *app) loadHistory(then func()) {
	a.do(func() tea.Msg {
		listed, _ := terminal.Call[agentproto.ListConversationsResult](a.ctx, a.server, agentproto.MethodListConversations, nil)
		var messages []string
		for _, row := range listed.Conversations[:min(len(listed.Conversations), recalledConversations)] {
			stored, _ := terminal.Call[agentproto.GetConversationResult](a.ctx, a.server, agentproto.MethodGetConversation,
				agentproto.ConversationParams{ConversationID: row.ConversationID})
			for _, event := range slices.Backward(stored.Events) {
				if event.Type == agentproto.EventStart || event.Type == agentproto.EventSteered {
					messages = append(messages, event.Message)
				}
			}
		}
		return action(func() {
			a.history.entries = slices.Compact(append(a.history.entries, messages...))
			then()
		})
	})
}

func (a *app) searchHistory() {
	var choices []choice
	for _, entry := range a.history.entries {
		choices = append(choices, choice{label: entry, pick: func() { a.input.paste(entry) }})
	}
	a.choose("Earlier messages", choices)
}
