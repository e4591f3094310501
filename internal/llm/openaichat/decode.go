package openaichat

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/llm/wire"
)

type chunk struct {
	Error   any
	Choices []struct {
		Delta        delta
		Error        json.RawMessage
		Finish       string `json:"finish_reason"`
		NativeFinish string `json:"native_finish_reason"`
		// Usage is where Moonshot puts the counts.
		Usage *usage
	}
	Usage *usage
	// Groq marks its chunks with this field, also behind a gateway.
	Groq any `json:"x_groq"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	// These are the names that Moonshot, DeepSeek, and gateways in front of Claude have for the two details.
	Cached        int `json:"cached_tokens"`
	CacheHit      int `json:"prompt_cache_hit_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	wire.Charge
}

func (u *usage) counts() llm.Usage {
	counts := llm.Usage{
		Input: u.Prompt, Cached: cmp.Or(u.Details.Cached, u.Cached, u.CacheHit), CacheWrite: cmp.Or(u.Details.CacheWrite, u.CacheCreation),
		Output: u.Completion, Cost: u.Dollars(),
	}
	// Gemini and xAI charge for reasoning as output, but count it only in the total.
	if u.Prompt > 0 {
		counts.Output = max(u.Completion, u.Total-u.Prompt)
	}
	return counts
}

type delta struct {
	Content            any // a string, or Mistral's parts
	Refusal, Reasoning string
	ReasoningContent   *string       `json:"reasoning_content"`
	Details            []wire.Object `json:"reasoning_details"`
	Calls              []callPiece   `json:"tool_calls"`
}

type callPiece struct {
	Index    *int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

type call struct {
	*wire.PendingCall
	position int
}

// detail is one entry of OpenRouter's reasoning_details, whose text arrives in pieces.
type detail struct {
	key    string
	fields wire.Object
	text   strings.Builder
}

type decoder struct {
	reply    *wire.Builder
	think    thinkTags
	opaque   opaque
	details  []*detail
	byIndex  map[int]*call
	last     *call
	calls    int
	ended    bool
	fromGroq bool
}

func newDecoder(reply *wire.Builder) wire.Decoder {
	return &decoder{reply: reply, think: thinkTags{reply: reply}, byIndex: map[int]*call{}, opaque: opaque{Extra: map[int]json.RawMessage{}}}
}

func (d *decoder) Event(data []byte) (bool, *wire.Failure) {
	if string(data) == "[DONE]" {
		d.ended = true
		return true, nil
	}
	var c chunk
	if failure := wire.DecodeEvent(data, &c, func() bool { return len(c.Choices) > 0 }); failure != nil {
		return false, failure
	}
	if c.Error != nil {
		return false, wire.ParseFailure(data)
	}
	if c.Usage != nil {
		d.reply.Usage = c.Usage.counts()
	}
	d.fromGroq = d.fromGroq || c.Groq != nil
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	if c.Usage == nil && choice.Usage != nil {
		d.reply.Usage = choice.Usage.counts()
	}
	if present(choice.Error) {
		return false, wire.ParseFailure(choice.Error)
	}
	d.addDelta(choice.Delta)
	d.ended = d.ended || choice.Finish != ""
	if isAboutCall(choice.Finish) || isAboutCall(choice.NativeFinish) {
		d.reply.ExpectsCall = true
	}
	if strings.Contains(strings.ToLower(choice.NativeFinish), "malformed_function_call") {
		return false, nil // OpenRouter's own finish_reason is then "error", but it is the model that has to try again.
	}
	return false, cmp.Or(d.stop(choice.Finish), d.stop(choice.NativeFinish))
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// isAboutCall reports whether a finish_reason says that the model made a call, or tried to: "tool_calls", or one of
// Gemini's, such as "function_call_filter: MALFORMED_FUNCTION_CALL".
func isAboutCall(reason string) bool {
	reason = strings.ToLower(reason)
	return strings.Contains(reason, "tool_") || strings.Contains(reason, "function_call")
}

// stop notes a finish_reason that means the reply is incomplete. Calls count whatever the reason, as many servers
// send them with "stop".
func (d *decoder) stop(reason string) *wire.Failure {
	name, _, _ := strings.Cut(strings.ToLower(reason), ":") // Gemini adds a cause, as in "content_filter: RECITATION".
	switch name {
	case "length", "max_tokens", "max_output_tokens", "model_length":
		d.reply.Stop = llm.StopLength
	case "content_filter", "refusal", "sensitive":
		d.reply.Stop = llm.StopRefusal
	case "model_context_window_exceeded":
		return &wire.Failure{Message: reason, Codes: []string{reason}}
	case "error", "abort", "insufficient_system_resource", "network_error":
		return &wire.Failure{Message: "the reply ended with " + reason, Codes: []string{"server_error"}}
	}
	return nil
}

func (d *decoder) addDelta(delta delta) {
	d.opaque.Reasoning = d.opaque.Reasoning || delta.Reasoning != ""
	// A server that sends both fields sends the same text in each.
	if delta.ReasoningContent != nil {
		d.opaque.ReasoningContent = true
		delta.Reasoning = cmp.Or(*delta.ReasoningContent, delta.Reasoning)
	}
	d.reply.Reasoning(delta.Reasoning)
	for _, fields := range delta.Details {
		d.addDetail(fields)
	}
	addContent(delta.Content, d.think.add, d.reply.Reasoning)
	if delta.Refusal != "" {
		d.reply.Stop = llm.StopRefusal
		d.reply.Text(delta.Refusal)
	}
	for _, piece := range delta.Calls {
		d.addCallPiece(piece)
	}
}

// addContent passes on a delta's content, which is a string or Mistral's list of text and thinking parts.
func addContent(content any, text, reasoning func(string)) {
	switch content := content.(type) {
	case string:
		text(content)
	case []any:
		for _, part := range content {
			fields, _ := part.(wire.Object)
			addContent(fields["thinking"], reasoning, reasoning)
			addContent(fields["text"], text, reasoning)
		}
	}
}

// textField names the field of a detail that arrives in pieces; encrypted details have none.
func textField(fields wire.Object) string {
	switch fields["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

// addDetail adds a piece to the newest entry of reasoning_details, or starts another entry.
func (d *decoder) addDetail(fields wire.Object) {
	key, name := fmt.Sprint(fields["type"], fields["index"]), textField(fields)
	if name == "" || len(d.details) == 0 || d.details[len(d.details)-1].key != key {
		d.details = append(d.details, &detail{key: key, fields: wire.Object{}})
	}
	entry := d.details[len(d.details)-1]
	piece, _ := fields[name].(string)
	entry.text.WriteString(piece)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil || value == "" })
	maps.Copy(entry.fields, fields)
	d.reply.Keep(len(fmt.Sprint(fields)))
}

func (d *decoder) addCallPiece(piece callPiece) {
	c := d.last
	if piece.Index != nil {
		c = d.byIndex[*piece.Index]
	}
	arguments := strings.ToValidUTF8(string(piece.Function.Arguments), "\uFFFD")
	if len(arguments) == 0 || arguments[0] != '{' { // Some servers send the object itself.
		arguments = ""
		_ = json.Unmarshal(piece.Function.Arguments, &arguments) // It fails if the piece has no arguments.
	}
	if c == nil || c.endsBefore(piece, arguments) {
		c = &call{d.reply.Call(piece.ID, piece.Function.Name), d.calls}
		d.calls++
	}
	d.last = c
	if piece.Index != nil {
		d.byIndex[*piece.Index] = c
	}
	c.ID, c.Name = cmp.Or(c.ID, piece.ID), cmp.Or(c.Name, piece.Function.Name)
	d.reply.Arguments(c.PendingCall, arguments)
	if present(piece.Extra) && d.reply.Keep(len(piece.Extra)) {
		d.opaque.Extra[c.position] = piece.Extra
	}
}

// endsBefore says whether a piece starts a new call, though its index does not say so.
func (c *call) endsBefore(piece callPiece, arguments string) bool {
	if piece.ID != "" && c.ID != "" && piece.ID != c.ID {
		return true
	}
	// Gemini sends whole calls with neither an index nor an id.
	if piece.Function.Name == "" || c.Name == "" {
		return false
	}
	return piece.Function.Name != c.Name || strings.HasPrefix(arguments, "{") && json.Valid([]byte(c.Arguments()))
}

func (d *decoder) Finish() bool {
	d.think.flush()
	for _, entry := range d.details {
		if name := textField(entry.fields); name != "" {
			entry.fields[name] = entry.text.String()
		}
		d.opaque.Details = append(d.opaque.Details, entry.fields)
	}
	// Groq refuses its own field, and OpenRouter's details hold the same text.
	d.opaque.Reasoning = d.opaque.Reasoning && !d.fromGroq && len(d.details) == 0
	if d.opaque.Reasoning || d.opaque.ReasoningContent || len(d.opaque.Details) > 0 || len(d.opaque.Extra) > 0 {
		d.reply.Opaque = d.opaque
	}
	return d.ended
}
