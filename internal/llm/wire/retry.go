package wire

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"agent-ls/internal/llm"
)

const (
	// MaxRetries is how often a transient failure is retried.
	MaxRetries = 4
	// A server that does not answer at all gets fewer retries, so that the user hears of it soon.
	maxSilentRetries = 2
	// maxCorrections is how often a rejected request is changed and sent again.
	maxCorrections = 5
	firstBackoff   = 500 * time.Millisecond
	// If the server asks for a longer wait than this, the user is told instead.
	maxWait = 2 * time.Minute
)

// Stream implements llm.Provider for any format. It repairs the history and sends it. If the server rejects a part
// that the request can do without, it sends the request again without that part. After a temporary failure it waits
// and retries.
func (c *Client) Stream(ctx context.Context, format *Format, req llm.Request, emit func(llm.Chunk)) (llm.Reply, error) {
	origin := format.Path + " " + c.Name + "/" + c.Model
	req.Messages = repair(req.Messages, origin, format)
	opaqueRejected, keyRenewed := false, false
	images := imageSearch{origin: origin}
	for retries, corrections := 0, 0; ; {
		fields := c.fields(format, images.filter(req))
		body, err := encodeBody(fields, req)
		if err != nil {
			return llm.Reply{}, &llm.Error{Reason: llm.ReasonProvider, Message: "The request cannot be encoded: " + err.Error()}
		}
		reply := &Builder{emit: emit}
		failure := c.attempt(ctx, format, body, reply)
		if failure == nil {
			complete := reply.complete(origin)
			complete.OpaqueRejected, complete.RefusedImages = opaqueRejected, images.leftOut
			if reason := c.clean(reply.Refusal); reason != "" {
				complete.Refusal = c.Name + " refused to answer: " + reason
			}
			c.keyWorked.Store(true)
			return complete, nil
		}
		if ctx.Err() != nil {
			return reply.soFar(), ctx.Err()
		}
		// This goes first, as the name of a tool or of its argument can look like any other cause.
		if refusal := c.toolsError(failure, req.Tools); refusal != nil && reply.size == 0 {
			return llm.Reply{}, refusal
		}
		if corrections < maxCorrections && reply.size == 0 && failure.rejectsRequest() {
			corrections++
			switch {
			// CorrectRequest goes first: an error that asks for reasoning has the same words as one that rejects it.
			case format.CorrectRequest(failure):
				continue
			case failure.blamesOpaque() && dropOpaque(req.Messages):
				opaqueRejected = true
				continue
			case c.dropField(format, req, fields, failure):
				continue
			}
		}
		// Without this, one image would make every later turn of the conversation fail.
		isFirstRefusal := !images.started
		if reply.size == 0 && failure.rejectsRequest() && failure.blamesImages() && images.next(req, failure) {
			if isFirstRefusal {
				emit(llm.Chunk{Kind: llm.ChunkImagesRefused, Text: c.Name + " refused an image" + c.quote(failure) + " Going on without it."})
			}
			continue
		}
		if !keyRenewed && reply.size == 0 && failure.reason() == llm.ReasonAuth && c.renewKey(ctx) {
			keyRenewed = true
			continue
		}
		wait, again := failure.retryAfter(retries)
		if !again {
			return reply.soFar(), c.explain(failure, c.Model)
		}
		retries++
		what, _ := c.describe(failure, c.Model)
		emit(llm.Chunk{Kind: llm.ChunkRetry, Text: fmt.Sprintf("%s Retry %d in %s.", what, retries, wait.Round(100*time.Millisecond))})
		select {
		case <-ctx.Done():
			return llm.Reply{}, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// fields returns the format's body, without the fields that this model has rejected and with the user's extra_body.
func (c *Client) fields(format *Format, req llm.Request) Object {
	fields := format.Encode(req)
	for _, name := range format.DroppableFields {
		if _, refused := c.refused.Load(name); refused && (name != "reasoning" || req.Effort == "") {
			delete(fields, name)
		}
	}
	return mergeObjects(fields, c.ExtraBody)
}

// dropField stops sending an optional field that the failure names, and reports whether there was one.
func (c *Client) dropField(format *Format, req llm.Request, sent Object, failure *Failure) bool {
	for _, name := range format.DroppableFields {
		// A field that comes from the user's settings is never dropped silently.
		chosen := c.ExtraBody[name] != nil || name == "reasoning" && c.EffortFor(req) != ""
		if sent[name] != nil && !chosen && failure.Mentions(name) {
			c.refused.Store(name, true)
			return true
		}
	}
	return false
}

// mergeObjects returns base with extra merged into it, at every depth. A nil value removes its key.
// An object whose "type" differs replaces the old one, as the fields of the old type would be invalid in it.
func mergeObjects(base, extra Object) Object {
	merged := Object{}
	maps.Copy(merged, base)
	for name, value := range extra {
		inner, isObject := value.(Object)
		if old, wasObject := merged[name].(Object); isObject && wasObject && !differInType(old, inner) {
			value = mergeObjects(old, inner)
		}
		merged[name] = value
		if value == nil {
			delete(merged, name)
		}
	}
	return merged
}

func differInType(old, extra Object) bool {
	name, named := extra["type"].(string)
	return named && old["type"] != nil && old["type"] != name
}

// retryAfter returns the wait before the next attempt, and false if there should be none. It is given the number of
// retries so far.
func (f *Failure) retryAfter(retries int) (time.Duration, bool) {
	limit := MaxRetries
	if f.kind == kindUnreachable || f.kind == kindIdle {
		limit = maxSilentRetries
	}
	if retries >= limit || !f.transient() {
		return 0, false
	}
	if wait, asked := f.requestedWait(); asked {
		return wait, wait <= maxWait
	}
	backoff := firstBackoff << retries
	return backoff - rand.N(backoff/4), true
}

// requestedWait returns how long the server asked us to wait, if it did.
func (f *Failure) requestedWait() (time.Duration, bool) {
	if wait, ok := parseWait(f.header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	if wait, ok := parseWait(f.header.Get("Retry-After"), time.Second); ok {
		return wait, true
	}
	if date, err := http.ParseTime(f.header.Get("Retry-After")); err == nil {
		return max(0, time.Until(date)), true
	}
	return f.delay, f.delay > 0
}

func parseWait(text string, unit time.Duration) (time.Duration, bool) {
	const noOverflow = 1e9
	count, err := strconv.ParseFloat(text, 64)
	return time.Duration(min(count, noOverflow) * float64(unit)), err == nil && count >= 0
}

func dropOpaque(history []llm.Message) (dropped bool) {
	for i := range history {
		dropped = dropped || history[i].Opaque != nil
		history[i].Opaque = nil
	}
	return dropped
}
