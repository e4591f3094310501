package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

const spinInterval = 120 * time.Millisecond

type message struct {
	text string
	// typed says that the user saw how the message starts, so that a command there may loosen the mode.
	typed bool
}

// turn is the one that is running.
type turn struct {
	startedAt time.Time
	stop      chan struct{}
	// started is set at the start event. Only then can the turn be steered.
	started, stopped bool
	// streamed says that some of the answer came as events.
	streamed bool
	// steering holds the messages that were sent to the turn, until it reads them.
	steering []string
	// closed says that the turn takes no message now: one is on its way, or it has refused one.
	closed bool
	// modeChosen says that the user changed the mode before the start event, which names the earlier one.
	modeChosen bool
	// id comes with the start event, and changedFiles with the done event, which a turn has even if it fails.
	id           string
	changedFiles int
}

// submit acts on the input.
func (a *app) submit() {
	text := strings.TrimRight(strings.TrimLeft(a.input.text(), "\n"), " \n")
	if strings.TrimSpace(text) == "" {
		return
	}
	typed := a.input.cells[a.input.forward(0, isSpace)].label == ""
	a.history.add(text)
	a.input.clear()
	if a.replyInWords(text) || typed && a.runOwnCommand(text) {
		return
	}
	a.queued = append(a.queued, message{text, typed})
	a.sendQueued()
}

// sendQueued starts a turn with the oldest waiting message, or steers the running one with it.
func (a *app) sendQueued() {
	if !a.ready || len(a.queued) == 0 || a.leaving {
		return
	}
	next, t := a.queued[0], a.turn
	switch {
	case a.model == "" && !strings.HasPrefix(next.text, "/"):
		a.setUp()
	case t == nil:
		a.queued = a.queued[1:]
		a.startTurn(next)
	case t.started && !t.stopped && !t.closed:
		a.queued = a.queued[1:]
		a.steer(t, next)
	}
}

func (a *app) startTurn(m message) {
	t := &turn{startedAt: time.Now(), stop: make(chan struct{})}
	a.turn = t
	a.printMessage(m.text)
	params := agentproto.ChatParams{Message: m.text, ConversationID: a.conversationID, Model: a.model, Mode: a.mode, Typed: m.typed}
	a.do(func() tea.Msg {
		result, err := a.server.Chat(a.ctx, params, t.stop)
		return action(func() { a.endTurn(m, result, err) })
	})
	a.spin(t)
}

// spin redraws the frame while a turn runs.
func (a *app) spin(t *turn) {
	if a.turn == t {
		a.after(spinInterval, func() { a.spin(t) })
	}
}

func (a *app) steer(t *turn, m message) {
	t.closed, t.steering = true, append(t.steering, m.text)
	params := agentproto.SteerParams{ConversationID: a.conversationID, Message: m.text, Typed: m.typed}
	attempt(a, agentproto.MethodSteer, params, func(result agentproto.SteerResult, err error) {
		if !result.Accepted {
			t.steering = slices.DeleteFunc(t.steering, func(text string) bool { return text == m.text })
		}
		switch {
		case err != nil:
			t.closed = false
			a.say(paint.Red, err.Error())
			a.giveBack(m)
		case result.Accepted:
			t.closed = false
		case t.stopped:
			a.giveBack(m)
		default: // The turn is ending, or the message is a command that needs a turn of its own.
			a.queued = slices.Insert(a.queued, 0, m)
		}
		a.sendQueued()
	})
}

// giveBack puts messages that were not sent in the input, before what it holds.
func (a *app) giveBack(messages ...message) {
	for _, m := range slices.Backward(messages) {
		a.input.cursor = 0
		a.input.paste(m.text)
		if a.input.cursor < len(a.input.cells) {
			a.input.insert("\n")
		}
		a.input.cursor = len(a.input.cells)
	}
}

func (a *app) stopTurn() {
	if t := a.turn; t != nil && !t.stopped {
		t.stopped = true
		close(t.stop)
		a.giveBack(a.queued...)
		a.queued = nil
	}
}

func (a *app) setMode(mode agentproto.Mode) {
	a.mode = mode
	switch t := a.turn; {
	case t == nil:
	case t.started:
		request(a, agentproto.MethodSetMode, agentproto.SetModeParams{ConversationID: a.conversationID, Mode: mode}, func(agentproto.SteerResult) {})
	default:
		t.modeChosen = true
	}
}

// follow takes an event of the running turn.
func (a *app) follow(event agentproto.Event) {
	t := a.turn
	if t == nil {
		return
	}
	switch event.Type {
	case agentproto.EventStart:
		t.started, t.id = true, event.TurnID
		a.conversationID, a.model = cmp.Or(event.ConversationID, a.conversationID), cmp.Or(event.Model, a.model)
		if t.modeChosen {
			a.setMode(a.mode)
		} else {
			a.mode = cmp.Or(event.Mode, a.mode)
		}
		a.sendQueued()
	case agentproto.EventMode:
		a.mode = event.Mode
	case agentproto.EventText:
		t.streamed = true
	case agentproto.EventSteered:
		t.steering = last(t.steering, len(t.steering)-1)
	case agentproto.EventToolResult:
		a.refreshJobs()
	case agentproto.EventDone:
		t.changedFiles = event.ChangedFiles
	}
	a.show(event)
}

func (a *app) endTurn(m message, result agentproto.ChatResult, err error) {
	t := a.turn
	a.turn = nil
	if !t.streamed {
		a.showText(result.Text)
	}
	a.endStep()
	switch {
	case err != nil && t.stopped:
		a.say(paint.Yellow, stopNote(agentproto.StopCancelled))
	case err != nil:
		a.say(paint.Red, err.Error())
		if !t.started {
			a.queued = slices.Insert(a.queued, 0, m)
		}
		a.giveBack(a.queued...)
		a.queued = nil
	case result.StopReason != agentproto.StopEnd:
		a.say(paint.Yellow, stopNote(result.StopReason))
	case a.mode == agentproto.ModePlan && result.Usage.OutputTokens > 0:
		a.say(paint.Dim, "To carry out a plan, change the mode with Shift-Tab.")
	}
	if t.changedFiles > 0 {
		a.changedTurn = map[string]string{a.conversationID: t.id}
		a.say(paint.Dim, "Changed "+count(t.changedFiles, "file")+separator+"/diff"+separator+"/undo")
	}
	a.callBack()
	a.refreshJobs()
	a.sendQueued()
}

func stopNote(reason agentproto.StopReason) string {
	const goOn = " Send a message to go on."
	switch reason {
	case agentproto.StopCancelled:
		return "Stopped." + goOn
	case agentproto.StopDenied:
		return "Denied. Say what to do instead."
	case agentproto.StopLength:
		return "The answer was cut off at the output limit." + goOn
	case agentproto.StopStepLimit:
		return "The turn reached its limit of steps (max_steps)." + goOn
	case agentproto.StopCostLimit:
		return "The turn was stopped by its budget (max_cost)." + goOn
	case agentproto.StopLoop:
		return "The model kept repeating one call, so the turn was stopped." + goOn
	case agentproto.StopRefusal:
		return "The model refused. Reword the message, or try another /model."
	}
	return fmt.Sprintf("The turn stopped early: %s.", reason)
}
