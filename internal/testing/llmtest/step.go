package llmtest

import (
	"maps"
	"slices"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Step is the answer to one request. Build it with Says, Calls, Streams, Fails or Raw.
type Step struct {
	text, reasoning string
	calls           []llm.Call
	stop            llm.Stop
	usage           *llm.Usage
	deltas          <-chan string
	release         <-chan struct{}
	cut             bool
	cutAt           int
	backsOff        bool

	status  int
	failure string
	raw     *string
	header  map[string]string
}

// Says answers with text, word by word.
func Says(text string) Step { return Step{text: text} }

// Calls answers with a tool call. A string is sent as it is, valid JSON or not; any other
// arguments are encoded.
func Calls(name string, arguments any) Step { return Step{}.Calls(name, arguments) }

// Streams answers with each delta as soon as it comes, until the channel is closed.
func Streams(deltas <-chan string) Step { return Step{deltas: deltas} }

// Fails answers with an HTTP error in the request's format. It asks for no wait before a retry,
// unless WithHeader sets Retry-After.
func Fails(status int, message string) Step { return Step{status: status, failure: message} }

// Raw answers with exactly this body, such as a recorded stream or a web page.
func Raw(status int, body string) Step { return Step{status: status, raw: &body} }

// Calls adds a call to the same step.
func (s Step) Calls(name string, arguments any) Step {
	text, isText := arguments.(string)
	if arguments == nil {
		text = "{}"
	} else if !isText {
		text = string(encode(arguments))
	}
	s.calls = append(slices.Clip(s.calls), llm.Call{Name: name, Arguments: text})
	return s
}

// WithID sets the id of the call added last. Without it, every call has an id of its own.
func (s Step) WithID(id string) Step {
	s.calls = slices.Clone(s.calls)
	s.calls[len(s.calls)-1].ID = id
	return s
}

// Thinks adds readable reasoning, which comes first.
func (s Step) Thinks(reasoning string) Step {
	s.reasoning = reasoning
	return s
}

// WithUsage sets the token counts. Without it, a token is four bytes.
func (s Step) WithUsage(usage llm.Usage) Step {
	s.usage = &usage
	return s
}

// Stops ends the reply with llm.StopLength or llm.StopRefusal.
func (s Step) Stops(stop llm.Stop) Step {
	s.stop = stop
	return s
}

// WithHeader sets a response header.
func (s Step) WithHeader(name, value string) Step {
	header := map[string]string{}
	maps.Copy(header, s.header)
	header[name], s.header = value, header
	return s
}

// WithoutRetryAfter leaves the wait before a retry to the client, which takes real time.
func (s Step) WithoutRetryAfter() Step {
	s.backsOff = true
	return s
}

// CutAt drops the connection after so many bytes of the body, or, if the body is shorter, just
// before its end. The client's retry takes the next step.
func (s Step) CutAt(bytes int) Step {
	s.cut, s.cutAt = true, bytes
	return s
}

// HeldUntil sends the reasoning and the text, and holds back the calls and the end until release is
// closed or the client leaves. It holds back all of a Fails or Raw step.
func (s Step) HeldUntil(release <-chan struct{}) Step {
	s.release = release
	return s
}

// encode panics on what JSON cannot hold, which is a mistake in the test.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic("llmtest: " + err.Error())
	}
	return data
}
