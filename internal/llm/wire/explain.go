package wire

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"agent-ls/internal/llm"
)

const maxQuoteRunes = 500

// explain turns a failure into an error for the user. The model is "" for a request that names none.
func (s *Server) explain(f *Failure, model string) *llm.Error {
	what, fix := s.describe(f, model)
	return &llm.Error{Reason: f.reason(), Message: what + " " + fix, TooLarge: f.exceedsPlan()}
}

// describe says what happened, and what to do about it.
func (s *Server) describe(f *Failure, model string) (what, fix string) {
	checkURL := fmt.Sprintf("Check %s (now %s).", s.URLSource, s.Redact(shownURL(s.URL)))
	switch f.kind {
	case kindUnreachable:
		return s.describeUnreachable(f, checkURL)
	case kindIdle:
		return s.Name + " sent nothing for " + f.Message + ".", "Try again, or raise providers." + s.Name + ".idle_timeout."
	case kindBrokeOff:
		return "The reply from " + s.Name + " broke off.", "Check the connection, and any proxy in between, and try again."
	case kindMalformed:
		return s.Name + " sent an event that is not valid JSON of its API.", "Try again, or check providers." + s.Name + ".api."
	case kindNotAPI:
		return s.Name + " did not answer in the format of its API" + s.quote(f), checkURL + " The server must support streaming."
	case kindOverLimit:
		return s.Name + " sent " + f.Message + ".", "Ask for less at once, or set max_output_tokens."
	}
	quote := s.quote(f)
	switch f.reason() {
	case llm.ReasonAuth:
		return s.Name + " refused the key" + quote, "Set " + s.KeySource + " to a valid key that may use this model."
	case llm.ReasonQuota:
		if figures := f.figures(affordable); figures != nil && figures[0] > 0 {
			return s.Name + " has too little credit left for the longest reply that the request allows" + quote,
				fmt.Sprintf("Set providers.%s.max_output_tokens well below %d, or add credit.", s.Name, figures[0])
		}
		return s.Name + " has no credit left for this key" + quote, "Add credit or raise the spending limit, or choose another model."
	case llm.ReasonRateLimit:
		if f.exceedsPlan() {
			return "This one request is over the token limit of your plan at " + s.Name + quote,
				"Move to a plan with a higher limit, or choose another model. Sending less may do: fewer attachments or MCP tools."
		}
		return s.Name + " is limiting requests" + quote, "Try again " + f.when() + ", or choose another model."
	case llm.ReasonContextOverflow:
		return "The conversation is too long for " + s.Name + "/" + model + quote,
			"Attach less, start a new conversation, or choose a model with a larger context window."
	case llm.ReasonNotFound:
		if model == "" || f.wrongPath() {
			return s.Name + " has no such API at that address" + quote, checkURL + " Check the model's name too."
		}
		fix = "Set model to one that it serves; agent-ls doctor checks the choice."
		if s.Name == "ollama" {
			fix = "Install it with: ollama pull " + model
		}
		return fmt.Sprintf("%s has no model %q%s", s.Name, model, quote), fix
	}
	switch {
	case f.Status >= http.StatusMultipleChoices && f.Status < http.StatusBadRequest:
		target, _, _ := strings.Cut(f.header.Get("Location"), "?")
		return s.Name + " redirects to " + s.clean(target) + ", and a key is never sent on.", checkURL
	case f.isModerated():
		return s.Name + "'s content moderation blocked the request" + quote,
			"Reword the message or attach less, in a new conversation, or choose another model."
	case f.blocksRegion():
		return s.Name + " does not offer this model in your region" + quote, "Choose another model or provider."
	case f.isFirewall():
		return "A proxy or firewall in front of " + s.Name + " blocked the request" + quote, "Check your VPN and HTTPS_PROXY. " + checkURL
	case f.Mentions("--jinja"):
		fix = "Start llama-server with --jinja."
	case f.Mentions("enable-auto-tool-choice"):
		fix = "Start vLLM with --enable-auto-tool-choice and a --tool-call-parser."
	case f.lacksTools():
		fix = "Choose a model that can call tools."
	case f.transient():
		return s.Name + " failed" + quote, "Try again " + f.when() + ", or choose another model."
	default:
		fix = "Check the settings of providers." + s.Name + ", or choose another model."
	}
	return s.Name + " refused the request" + quote, fix
}

func (s *Server) describeUnreachable(f *Failure, checkURL string) (what, fix string) {
	cause := f.cause
	// The outer error repeats the URL, whose query may hold a key.
	if urlErr, ok := errors.AsType[*url.Error](cause); ok {
		cause = urlErr.Err
	}
	what = "Cannot reach " + s.Name + ": " + s.clean(cause.Error()) + "."
	switch {
	case f.badCertificate():
		return what, "If your company has its own certificate authority, name its PEM file in SSL_CERT_FILE."
	case strings.Contains(what, "proxyconnect"):
		return what, "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
	case s.Name == "ollama":
		return what, "Start it with: ollama serve. " + checkURL
	}
	return what, "Check that the server is running and the network is up. " + checkURL
}

// when completes the advice "Try again ...".
func (f *Failure) when() string {
	if wait, _ := f.requestedWait(); wait >= time.Second {
		return "in " + wait.Round(time.Second).String()
	}
	return "in a moment"
}

// quote returns the end of a sentence: the status and the message of the server in brackets, and a full stop.
func (s *Server) quote(f *Failure) string {
	var parts []string
	if f.Status != 0 {
		parts = append(parts, fmt.Sprint("HTTP ", f.Status))
	}
	if message := s.clean(f.Message); message != "" {
		parts = append(parts, message)
	}
	if len(parts) == 0 {
		return "."
	}
	return " (" + strings.Join(parts, ": ") + ")."
}

// clean makes one short line of a server's text. It redacts before it shortens, as half a key would not be
// recognised.
func (s *Server) clean(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(s.Redact(text), "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := strings.Join(words, " ")
	if short := fmt.Sprintf("%.*s", maxQuoteRunes, line); short != line {
		return short + "…"
	}
	return line
}

// shownURL formats a URL without its password and query, which may be secret.
func shownURL(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
