package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Failure is why one attempt failed.
type Failure struct {
	// Status is the HTTP status, or the one that an error inside a stream names; else 0.
	Status int
	// Message is the server's own wording.
	Message string
	// Codes are the error's type and codes.
	Codes []string

	kind   kind
	cause  error
	header http.Header
	delay  time.Duration
	// isPage says that the body was HTML.
	isPage bool
}

type kind int

const (
	kindServerError kind = iota // the server said what is wrong
	kindUnreachable             // no connection could be made
	kindIdle                    // nothing came within the idle timeout
	kindBrokeOff                // the stream ended before the reply did
	kindMalformed               // an event was not the JSON that the API defines
	kindNotAPI                  // the answer was something else, such as a web page
	kindOverLimit               // the answer was too large
)

func overLimit(what string, limit int) *Failure {
	return &Failure{kind: kindOverLimit, Message: fmt.Sprintf("%s over the limit of %d MiB", what, limit>>20)}
}

// unexpectedBody describes a response that has a successful status, but holds an error or is not of the API at all.
func unexpectedBody(body []byte) *Failure {
	var document struct{ Error any }
	if json.Unmarshal(body, &document) == nil && document.Error != nil {
		return ParseFailure(body)
	}
	return &Failure{kind: kindNotAPI, Message: ParseFailure(body).Message}
}

// ParseFailure reads an error in any of the shapes that servers use.
func ParseFailure(body []byte) *Failure {
	f := &Failure{}
	var value any
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		f.Message, f.isPage = pageTitle(string(body)), true
	} else if json.Unmarshal(body, &value) == nil {
		f.collect(value)
	}
	f.Message = cmp.Or(f.Message, string(body))
	return f
}

func pageTitle(page string) string {
	for _, tag := range []string{"<title>", "<TITLE>", "<h1>"} {
		if _, rest, found := strings.Cut(page, tag); found {
			title, _, _ := strings.Cut(rest, "<")
			return "a web page: " + html.UnescapeString(title)
		}
	}
	return "a web page"
}

// collect gathers the messages, codes and status of an error from the fields in which servers put them.
func (f *Failure) collect(value any) {
	switch value := value.(type) {
	case string:
		if f.Message != "" && len(f.Message) < maxErrorBytes {
			f.Message += ": " + value
		}
		f.Message = cmp.Or(f.Message, value)
	case []any:
		for _, item := range value {
			f.collect(item)
		}
	case Object:
		// "metadata" is where OpenRouter keeps the upstream error ("raw") and the findings of its moderation ("reasons").
		for _, name := range []string{"error", "message", "msg", "detail", "loc", "details", "metadata", "raw", "reasons"} {
			f.collect(value[name])
		}
		for _, name := range []string{"type", "code", "status", "status_code", "error_code", "reason", "param"} {
			if code, ok := value[name].(string); ok {
				f.Codes = append(f.Codes, code)
			} else if status, _ := value[name].(float64); status >= 400 && status < 600 {
				f.Status = int(status)
			}
		}
		if delay, ok := value["retryDelay"].(string); ok {
			f.delay, _ = time.ParseDuration(delay) // Without it, the usual backoff applies.
		}
	}
}

// Mentions says whether the message or a code holds one of the lower-case phrases.
func (f *Failure) Mentions(phrases ...string) bool {
	text := strings.ToLower(f.Message + " " + strings.Join(f.Codes, " "))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (f *Failure) hasCode(codes ...string) bool {
	return slices.ContainsFunc(f.Codes, func(code string) bool { return slices.Contains(codes, code) })
}

func (f *Failure) reason() llm.Reason {
	switch {
	case f.kind == kindUnreachable, f.kind == kindIdle, f.kind == kindBrokeOff:
		return llm.ReasonNetwork
	case f.kind != kindServerError:
		return llm.ReasonProvider
	case f.exceedsPlan():
		return llm.ReasonRateLimit
	case f.lacksCredit():
		return llm.ReasonQuota
	case f.Status == http.StatusRequestEntityTooLarge, f.hasCode("request_json_values_limit_exceeded"), f.overflows():
		return llm.ReasonContextOverflow
	case f.isModerated(), f.blocksRegion(), f.isFirewall():
		return llm.ReasonProvider
	case f.Status == http.StatusUnauthorized, f.Status == http.StatusForbidden,
		f.Mentions("api key not valid", "pass a valid api key", "incorrect api key"),
		f.hasCode("authentication_error", "invalid_api_key", "API_KEY_INVALID"):
		return llm.ReasonAuth
	case f.Status == http.StatusTooManyRequests, f.hasCode("rate_limit_exceeded", "rate_limit_error", "slow_down"):
		return llm.ReasonRateLimit
	case f.Status == http.StatusNotFound && !f.lacksTools(), f.hasCode("model_not_found", "invalid_model"),
		f.Mentions("not a valid model", "model not exist", "invalid model name"):
		return llm.ReasonNotFound
	}
	return llm.ReasonProvider
}

// transient reports whether sending the same request again might succeed.
func (f *Failure) transient() bool {
	switch f.kind {
	case kindUnreachable:
		return !f.badCertificate() && !errors.Is(f.cause, http.ErrSchemeMismatch)
	case kindIdle, kindBrokeOff, kindMalformed:
		return true
	case kindNotAPI, kindOverLimit:
		return false
	}
	reason := f.reason()
	if reason == llm.ReasonQuota || reason == llm.ReasonContextOverflow || f.exceedsPlan() || f.Mentions("--jinja", "image input") {
		return false
	}
	if advice := f.header.Get("X-Should-Retry"); advice == "true" || advice == "false" {
		return advice == "true"
	}
	return reason == llm.ReasonRateLimit || f.Status == http.StatusRequestTimeout || f.Status == http.StatusConflict ||
		f.Status >= http.StatusInternalServerError ||
		// The last two mean that the model wrote a bad call, which it may not do a second time.
		f.hasCode("overloaded_error", "server_is_overloaded", "server_error", "api_error", "timeout_error",
			"tool_use_failed", "schema_enforcement_failed")
}

func (f *Failure) badCertificate() bool {
	_, bad := errors.AsType[*tls.CertificateVerificationError](f.cause)
	return bad
}

// rejectsRequest reports whether the server objects to something in the request, so that a changed one might pass.
func (f *Failure) rejectsRequest() bool {
	if f.Status == http.StatusNotFound {
		return f.Mentions("item with id", "image input")
	}
	return f.kind == kindServerError && f.Status != http.StatusForbidden && f.reason() == llm.ReasonProvider && !f.transient()
}

// blamesOpaque reports whether the server objects to reasoning or signatures that were sent back to it.
func (f *Failure) blamesOpaque() bool {
	return f.Mentions("signature", "cannot be modified", "bound to a different conversation", "redacted_thinking",
		"encrypted content", "invalid_encrypted_content", "without its required", "item with id", "reasoning_content", "reasoning_details")
}

func (f *Failure) lacksTools() bool { return f.Mentions("does not support tools", "support tool use") }

// wrongPath reports whether the server lacks the URL, as opposed to the model.
func (f *Failure) wrongPath() bool {
	return (f.Status == http.StatusNotFound || f.Status == http.StatusMethodNotAllowed) && !f.namesModel()
}

func (f *Failure) namesModel() bool {
	return f.Mentions("model", "deployment", "no endpoints found") && !f.Mentions("/models")
}
