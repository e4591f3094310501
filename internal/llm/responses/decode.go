package responses

import (
	"cmp"
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

type event struct {
	Type, Delta string
	OutputIndex int `json:"output_index"`
	Item, Error json.RawMessage
	Response    struct {
		Status            string
		Output            []json.RawMessage
		Error             json.RawMessage
		IncompleteDetails struct{ Reason string } `json:"incomplete_details"`
		Usage             struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached     int `json:"cached_tokens"`
				CacheWrite int `json:"cache_write_tokens"`
			} `json:"input_tokens_details"`
			wire.Charge
		}
	}
}

type item struct {
	Type, ID, Status, Phase, Name, Arguments string
	CallID                                   string `json:"call_id"`
	Encrypted                                string `json:"encrypted_content"`
	Content                                  []struct{ Text, Refusal string }

	raw   json.RawMessage
	index int
}

func (it *item) text() (text string, refused bool) {
	var all strings.Builder
	for _, part := range it.Content {
		all.WriteString(part.Text + part.Refusal)
		refused = refused || part.Refusal != ""
	}
	return all.String(), refused
}

type decoder struct {
	reply *wire.Builder
	// maxOutput is the limit of output tokens. llama.cpp calls a reply "completed" even when it ran into it.
	maxOutput int
	items     []item
	// streamedText says that the current item's text came in deltas. Some servers send it only in the finished item.
	streamedText bool
	// These put a blank line between the parts of a reasoning summary, which come without a separator.
	reasoned, newPart bool
	ended             bool
}

func (d *decoder) Event(data []byte) (bool, *wire.Failure) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	var e event
	known := func() bool {
		return e.Type == "response.output_text.delta" || e.Type == "response.output_item.done" ||
			e.Type == "response.completed" || e.Type == "response.incomplete"
	}
	if failure := wire.DecodeEvent(data, &e, known); failure != nil {
		return false, failure
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "refusal.delta":
		d.reply.Stop = llm.StopRefusal
		fallthrough
	case "output_text.delta":
		d.streamedText = true
		d.reply.Text(e.Delta)
	case "reasoning_summary_part.added":
		d.newPart = d.reasoned
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		if d.newPart {
			e.Delta = "\n\n" + e.Delta
		}
		d.reasoned, d.newPart = true, false
		d.reply.Reasoning(e.Delta)
	case "output_item.done":
		return false, d.addItem(e.Item, e.OutputIndex)
	case "completed", "incomplete":
		return true, d.end(&e)
	case "failed":
		return false, wire.ParseFailure(e.Response.Error)
	case "error":
		return false, wire.ParseFailure(data)
	case "":
		if e.Error != nil {
			return false, wire.ParseFailure(data)
		}
	}
	return false, nil
}

func (d *decoder) addItem(raw json.RawMessage, index int) *wire.Failure {
	it := item{raw: raw, index: index}
	known := func() bool { return it.Type == "message" || it.Type == "function_call" || it.Type == "reasoning" }
	if failure := wire.DecodeEvent(raw, &it, known); failure != nil {
		return failure
	}
	d.reply.Keep(len(raw))
	d.items = append(d.items, it)
	if it.Type == "message" {
		text, refused := it.text()
		if !d.streamedText {
			d.reply.Text(text)
		}
		d.streamedText = false
		if refused {
			d.reply.Stop = llm.StopRefusal
		}
	}
	return nil
}

func (d *decoder) end(e *event) *wire.Failure {
	// The last event's list of items can be empty, so it is used only for items that had no event of their own.
	for i := len(d.items); i < len(e.Response.Output); i++ {
		if failure := d.addItem(e.Response.Output[i], i); failure != nil {
			return failure
		}
	}
	usage := e.Response.Usage
	d.reply.Usage = llm.Usage{
		Input: usage.Input, Cached: usage.Details.Cached, CacheWrite: usage.Details.CacheWrite, Output: usage.Output, Cost: usage.Dollars(),
	}
	hitLimit := d.maxOutput > 0 && usage.Output >= d.maxOutput
	if e.Response.IncompleteDetails.Reason == "content_filter" {
		d.reply.Stop = llm.StopRefusal
	} else if e.Type == "response.incomplete" || e.Response.Status == "incomplete" || hitLimit {
		d.reply.Stop = llm.StopLength
	}
	d.ended = true
	return nil
}

func (d *decoder) Finish() bool {
	slices.SortStableFunc(d.items, func(a, b item) int { return cmp.Compare(a.index, b.index) })
	// A reasoning item with only an id refers to the provider's storage, which we turn off. Such an item cannot be
	// sent back, and then neither can the ids of the items that it led to.
	onlyID := func(it item) bool { return it.Type == "reasoning" && it.Encrypted == "" && len(it.Content) == 0 }
	keepIDs := !slices.ContainsFunc(d.items, onlyID)
	var saved []savedItem
	for _, it := range slices.DeleteFunc(d.items, onlyID) {
		s := savedItem{Type: it.Type, Phase: it.Phase}
		if keepIDs {
			s.ID = it.ID
		}
		switch it.Type {
		case "reasoning":
			s = savedItem{Type: it.Type, Reasoning: it.raw}
		case "message":
			text, _ := it.text()
			s.TextBytes = len(text)
		case "function_call":
			d.reply.Arguments(d.reply.Call(it.CallID, it.Name), it.Arguments)
			if it.Status == "incomplete" {
				d.reply.Stop = cmp.Or(d.reply.Stop, llm.StopLength)
			}
		}
		saved = append(saved, s)
	}
	if slices.ContainsFunc(saved, func(s savedItem) bool { return s.Reasoning != nil || s.Phase != "" }) {
		d.reply.Opaque = saved
	}
	return d.ended
}
