package complete

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"agent-ls/internal/llm/fim"
)

const (
	defaultMaxTokens = 128
	maxAnswerBytes   = 8 << 10
	// Once the model has written a whole line, it gets this long for further lines.
	furtherLinesTime = time.Second
	// The pause after a failure doubles with each further one.
	firstPause, longestPause = 5 * time.Second, time.Minute
	longestRequestedPause    = time.Hour
)

// ask sends one request, and ends it as soon as the suggestion is complete.
func (e *Engine) ask(ctx context.Context, name string, around surroundings, pieces []fim.Piece) (string, error) {
	if e.setup.Broken != "" {
		return "", errors.New(e.setup.Broken)
	}
	model, err := e.connect(ctx)
	if err != nil {
		return "", err
	}
	prompt := fim.Prompt{
		Name: name, Prefix: around.prefix, Suffix: around.suffix, Pieces: pieces, MaxTokens: cmp.Or(e.setup.Settings.MaxTokens, defaultMaxTokens),
	}
	if !redact(&prompt, e.setup.Catalog.Redact) {
		return "", nil
	}
	streaming, stop := context.WithCancel(ctx)
	defer stop()
	var answer strings.Builder
	var timer *time.Timer
	shaper := newShaper(around)
	isCutOff, err := model.Fill(streaming, prompt, func(text string) (more bool) {
		answer.WriteString(text)
		if !strings.Contains(text, "\n") {
			return answer.Len() < maxAnswerBytes
		}
		if timer == nil && hasWholeLine(answer.String()) {
			timer = time.AfterFunc(furtherLinesTime, stop)
		}
		return answer.Len() < maxAnswerBytes && !shaper.isComplete(answer.String())
	})
	if timer != nil {
		timer.Stop()
	}
	ranOutOfTime := errors.Is(err, context.Canceled) && ctx.Err() == nil
	if err != nil && !ranOutOfTime {
		return "", err
	}
	return shaper.suggestion(answer.String(), isCutOff || ranOutOfTime || answer.Len() >= maxAnswerBytes), nil
}

// redact takes the providers' keys out of a prompt. It reports false if the cursor is within a key, whose halves
// would not be recognised.
func redact(prompt *fim.Prompt, without func(string) string) bool {
	whole := without(prompt.Prefix + prompt.Suffix)
	prompt.Prefix, prompt.Suffix = without(prompt.Prefix), without(prompt.Suffix)
	for i, piece := range prompt.Pieces {
		prompt.Pieces[i].Text = without(piece.Text)
	}
	rest, hasPrefix := strings.CutPrefix(whole, prompt.Prefix)
	return hasPrefix && rest == prompt.Suffix
}

// connection is the search for the model's address and key. Its other fields are set once done is closed.
type connection struct {
	done  chan struct{}
	model *fim.Model
	err   error
}

// connect finds the model once. A keystroke must not cancel that, as api_key_command may be waiting for a password.
func (e *Engine) connect(ctx context.Context) (*fim.Model, error) {
	e.mu.Lock()
	c := e.connection
	if c == nil {
		c = &connection{done: make(chan struct{})}
		e.connection = c
		e.opts.Go(func() {
			defer close(c.done)
			c.model, c.err = e.setup.Catalog.ResolveFIM(e.opts.Life, e.setup.Settings.Model)
		})
	}
	e.mu.Unlock()
	select {
	case <-c.done:
		return c.model, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// outage lasts from a failure until the next answer.
type outage struct {
	pause time.Duration
	until time.Time
}

// extend starts the next pause. requested is the one that the provider asked for, if any.
func (o *outage) extend(now time.Time, requested time.Duration) {
	o.pause = min(max(2*o.pause, firstPause), longestPause)
	o.until = now.Add(max(o.pause, min(requested, longestRequestedPause)))
}

func (e *Engine) isPaused() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Now().Before(e.outage.until)
}

// noteFailure must be called with e.mu held.
func (e *Engine) noteFailure(err error) {
	if e.outage == (outage{}) {
		e.opts.Warn("Completion is paused. " + err.Error())
	}
	var requested time.Duration
	if failure, ok := errors.AsType[*fim.Error](err); ok {
		requested = failure.Wait
	}
	e.outage.extend(time.Now(), requested)
	e.connection = nil // The next try may need a new key.
}
