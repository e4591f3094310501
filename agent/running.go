package agent

import (
	"context"
	"strings"
	"sync/atomic"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store/journal"
)

const (
	// maxTurnsAtOnce bounds the turns of all conversations together. Chat checks it.
	maxTurnsAtOnce = 64
	// maxSteering bounds the messages that wait for a turn's next step, which is its next request to the model.
	maxSteering = 100
)

// runningTurn is what other requests can do with a turn while it runs: steer it, change its mode, stop it and wait for it.
type runningTurn struct {
	conversationID string
	ctx            context.Context
	cancel         context.CancelFunc
	done           chan struct{}
	// hasNews says that the user has undone or redone some of the conversation's changes since the last step.
	hasNews atomic.Bool

	// Agent.mu guards these. steering holds the messages that wait for the turn's next
	// step, and closed says that the turn is about to end and accepts no more of them.
	steering []steering
	closed   bool
	mode     agentproto.Mode
	// refusesSteering is set for a turn that asks no model.
	refusesSteering bool
	// modeChanged signals a permission prompt that waits for its answer, as the new mode may settle it.
	modeChanged chan struct{}
}

// belongsTo is never true of a client's direct tool call, which runs as a turn with no conversation.
func (r *runningTurn) belongsTo(conversationID string) bool {
	return conversationID != "" && r.conversationID == conversationID
}

// isEnding must be called with Agent.mu held.
func (r *runningTurn) isEnding() bool { return r.closed || r.ctx.Err() != nil }

// setMode must be called with Agent.mu held.
func (r *runningTurn) setMode(mode agentproto.Mode) {
	r.mode = mode
	select {
	case r.modeChanged <- struct{}{}:
	default:
	}
}

// register makes a turn known to other requests until the returned function is called. The turn must use the returned context.
func (a *Agent) register(ctx context.Context, ref journal.Ref, mode agentproto.Mode) (context.Context, *runningTurn, func()) {
	ctx, cancel := context.WithCancel(ctx)
	r := &runningTurn{
		conversationID: ref.Conversation, ctx: ctx, cancel: cancel, done: make(chan struct{}),
		mode: mode, modeChanged: make(chan struct{}, 1),
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running[ref.Turn] = r
	return ctx, r, func() {
		cancel()
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.running, ref.Turn)
		close(r.done)
	}
}

// stop cancels a turn, if it runs in this process, and waits until it has ended.
func (a *Agent) stop(ctx context.Context, turnID string) error {
	a.mu.Lock()
	r := a.running[turnID]
	a.mu.Unlock()
	if r == nil {
		return nil
	}
	r.cancel()
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitEnding waits for a conversation's turn if that is about to end. A client may send its next request
// the moment that it has cancelled or has seen the done event, and should not find the conversation busy.
func (a *Agent) awaitEnding(ctx context.Context, conversationID string) {
	var done chan struct{}
	a.mu.Lock()
	for _, r := range a.running {
		if r.belongsTo(conversationID) && r.isEnding() {
			done = r.done
		}
	}
	a.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// takeSteering returns the waiting messages. With closeIfNone, finding none also closes the turn to new ones.
// Both happen under one lock, so that no message is accepted after the last call. A turn that fails or is
// cancelled calls this too, and stores the messages for the next turn.
func (a *Agent) takeSteering(r *runningTurn, closeIfNone bool) []steering {
	a.mu.Lock()
	defer a.mu.Unlock()
	messages := r.steering
	r.steering = nil
	if closeIfNone && len(messages) == 0 {
		r.closed = true
	}
	return messages
}

const maxMessageBytes = 4 << 20

func checkMessage(message string) error {
	switch {
	case strings.TrimSpace(message) == "":
		return failure(ReasonInvalid, "", "message is empty")
	case len(message) > maxMessageBytes:
		return failure(ReasonInvalid, "", "message has more than the limit of %d MB; put the text in a file and name that", maxMessageBytes>>20)
	}
	return nil
}
