package llmtest

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"agent-ls/internal/llm"
)

// reply writes the HTTP response for one step.
type reply struct {
	Step
	request *Request
	number  int
	ctx     context.Context
	w       http.ResponseWriter
	written int
	// said is the text so far.
	said strings.Builder
}

func respond(ctx context.Context, w http.ResponseWriter, f format, step Step, request *Request, number int) {
	out := &reply{Step: step, request: request, number: number, ctx: ctx, w: w}
	w.Header().Set("Content-Type", "text/event-stream")
	for name, value := range step.header {
		w.Header().Set(name, value)
	}
	if !step.backsOff && w.Header().Get("Retry-After") == "" && w.Header().Get("Retry-After-Ms") == "" {
		w.Header().Set("Retry-After-Ms", "0")
	}
	if step.status == 0 {
		out.calls = slices.Clone(step.calls)
		for i := range out.calls {
			if out.calls[i].ID == "" {
				out.calls[i].ID = fmt.Sprintf("call_%d_%d", number, i+1)
			}
		}
		f.stream(out)
		return
	}
	out.hold()
	body := string(encode(f.failure(step.failure)))
	if step.raw != nil {
		body = *step.raw
	} else {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(step.status)
	out.write(body, true)
}

// write sends data, or drops the connection in the middle of it if the step has a CutAt.
func (r *reply) write(data string, last bool) {
	if r.cut && (last || r.written+len(data) >= r.cutAt) {
		fmt.Fprint(r.w, data[:max(0, min(r.cutAt-r.written, len(data)-1))])
		r.flush()
		panic(http.ErrAbortHandler)
	}
	r.written += len(data)
	fmt.Fprint(r.w, data)
}

func (r *reply) flush() { r.w.(http.Flusher).Flush() }

// event sends an event that is named by its type.
func (r *reply) event(kind string, fields object) { r.write(namedEvent(kind, fields), false) }

func namedEvent(kind string, fields object) string {
	fields["type"] = kind
	return fmt.Sprintf("event: %s\ndata: %s\n\n", kind, encode(fields))
}

// hold waits for the step's HeldUntil, if it has one.
func (r *reply) hold() {
	if r.release == nil {
		return
	}
	if r.status == 0 {
		r.flush()
	}
	select {
	case <-r.release:
	case <-r.ctx.Done():
		panic(http.ErrAbortHandler)
	}
}

func (r *reply) hasText() bool { return r.text != "" || r.deltas != nil }

// textDeltas yields the step's text, flushing before each wait.
func (r *reply) textDeltas(yield func(string) bool) {
	for word := range words(r.text) {
		r.said.WriteString(word)
		if !yield(word) {
			return
		}
	}
	for r.deltas != nil {
		r.flush()
		select {
		case delta, open := <-r.deltas:
			r.said.WriteString(delta)
			if !open || !yield(delta) {
				return
			}
		case <-r.ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
}

func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.SplitAfterSeq(text, " ") {
			if word != "" && !yield(word) {
				return
			}
		}
	}
}

// halves cuts arguments in two, so that a client has to join them.
func halves(arguments string) []string {
	runes := []rune(arguments)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func (r *reply) tokens() llm.Usage {
	if r.usage != nil {
		return *r.usage
	}
	bytes := r.said.Len() + len(r.reasoning)
	for _, call := range r.calls {
		bytes += len(call.Name) + len(call.Arguments)
	}
	return llm.Usage{Input: r.request.Tokens(), Output: bytes/4 + 1}
}

// ending picks a format's word for how the reply stopped.
func (r *reply) ending(end, tool, length, refusal string) string {
	switch {
	case r.stop == llm.StopLength:
		return length
	case r.stop == llm.StopRefusal:
		return refusal
	case len(r.calls) > 0:
		return tool
	}
	return end
}
