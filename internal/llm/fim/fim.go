// Package fim asks a model to fill in the middle: to write what belongs between the text before a cursor and the text
// after it. It holds the four wire formats for that. Each server adds the model's own marker tokens.
package fim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/llm/wire"
)

// Prompt is the text around a cursor, with LF line ends.
type Prompt struct {
	// Name is the file's path.
	Name           string
	Prefix, Suffix string
	// Pieces are further context, and come first.
	Pieces    []Piece
	MaxTokens int
}

// Piece is some whole lines of a file.
type Piece struct{ Name, Text string }

// Model is safe for concurrent use.
type Model struct {
	Client *wire.Client
	// Format is one of config's FIM constants, and Path is its endpoint relative to the client's URL.
	Format, Path string
	// KeyRefused is called when the server rejects the key.
	KeyRefused func()
}

// Error is a failure whose message names the fix.
type Error struct {
	Message string
	// Wait is how long the server asked to be left alone, or 0.
	Wait time.Duration
}

func (e *Error) Error() string { return e.Message }

// Fill streams the model's text to emit, until emit returns false. isCutOff says that the text ended at the limit of
// tokens. The error is ctx's or an *Error.
func (m *Model) Fill(ctx context.Context, prompt Prompt, emit func(text string) (more bool)) (isCutOff bool, err error) {
	err = m.Client.StreamOnce(ctx, m.Path, m.encode(prompt), func(data []byte) (wire.Progress, *wire.Failure) {
		if strings.TrimSpace(string(data)) == "[DONE]" {
			return wire.Finished, nil
		}
		var e event
		if json.Unmarshal(data, &e) != nil || e.Error != nil {
			return wire.More, wire.NotOfAPI(data)
		}
		text, ending := e.read()
		isCutOff = ending == "length" || ending == "limit" || ending == "model_length"
		more := text == "" || emit(text)
		switch {
		case ending != "":
			return wire.Finished, nil
		case !more:
			return wire.Enough, nil
		}
		return wire.More, nil
	})
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return false, m.explain(refusal)
	}
	return isCutOff, err
}

func (m *Model) explain(refusal *wire.Refusal) *Error {
	message, status := refusal.Error(), refusal.Failure.Status
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		m.KeyRefused()
	case refusal.Failure.Mentions("infill is not supported", "does not support insert", "suffix is not", "fim is not enabled"):
		message = fmt.Sprintf("%s cannot fill in the middle with %s. Set completion.model to a model that was trained for it, "+
			"such as Qwen2.5-Coder or Codestral.", m.Client.Name, m.Client.Model)
	}
	// The shared wording is about a chat's settings.
	message = strings.NewReplacer("Set model to", "Set completion.model to", "The conversation is", "The prompt is",
		"Attach less, start a new conversation, or choose", "Choose").Replace(message)
	return &Error{Message: message, Wait: refusal.Wait}
}

func (m *Model) encode(p Prompt) wire.Object {
	body := wire.Object{"model": m.Client.Model, "stream": true}
	if m.Format == config.FIMLlama {
		extra := []wire.Object{}
		for _, piece := range p.Pieces {
			extra = append(extra, wire.Object{"filename": piece.Name, "text": piece.Text})
		}
		// The cursor's line goes apart, and the server adds it to the prefix after it has cut that to size.
		line := strings.LastIndexByte(p.Prefix, '\n') + 1
		body["input_extra"], body["input_prefix"], body["prompt"], body["input_suffix"] = extra, p.Prefix[:line], p.Prefix[line:], p.Suffix
		body["n_predict"], body["temperature"], body["cache_prompt"] = p.MaxTokens, 0, true
		// Without this, the last event repeats the whole prompt and every setting.
		body["response_fields"] = []string{"content", "stop", "stop_type"}
		return body
	}
	body["prompt"], body["suffix"] = p.prefixWithComments(), p.Suffix
	if p.Suffix == "" {
		body["suffix"] = "\n" // Ollama takes a request with no suffix for a chat.
	}
	if m.Format == config.FIMOllama {
		body["options"] = wire.Object{"num_predict": p.MaxTokens, "temperature": 0}
	} else {
		body["max_tokens"], body["temperature"] = p.MaxTokens, 0
	}
	return body
}

// event has the fields of all the formats, whose names do not clash.
type event struct {
	Error any
	// llama.cpp
	Content  string
	Stop     bool
	StopType string `json:"stop_type"`
	// Ollama
	Response   string
	Done       bool
	DoneReason string `json:"done_reason"`
	// OpenAI has text. Mistral has delta in a stream, and message otherwise.
	Choices []struct {
		Text           string
		Delta, Message struct{ Content string }
		FinishReason   string `json:"finish_reason"`
	}
}

// read returns the event's text and, for the last event, why the model stopped.
func (e event) read() (text, ending string) {
	if len(e.Choices) > 0 {
		choice := e.Choices[0]
		return choice.Text + choice.Delta.Content + choice.Message.Content, choice.FinishReason
	}
	if e.Stop || e.Done {
		ending = cmp.Or(e.StopType, e.DoneReason, "stop")
	}
	return e.Content + e.Response, ending
}
