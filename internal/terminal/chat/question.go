package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal"
	"agent-ls/internal/terminal/paint"
)

// A question takes one key, but never one that was part of typing. So a key answers only if it stands alone: the question
// was on the screen and the keyboard was quiet before it, no message is half typed, and no other key follows it at once.
const (
	quietBefore = 500 * time.Millisecond
	quietAfter  = 400 * time.Millisecond
	// lastingQuietAfter is for an answer that allows later calls too, where a mistake costs more.
	lastingQuietAfter = time.Second
)

// questionRows is what the frame needs besides a question's detail: its title and keys, the input, the status and gaps.
const questionRows = 8

type answerKey struct {
	decision   agentproto.Decision
	key, label string
	quietAfter time.Duration
}

var answerKeys = [...]answerKey{
	{agentproto.Allow, "y", "yes", quietAfter},
	{agentproto.Deny, "n", "no", quietAfter},
	{agentproto.AllowConversation, "c", "for this conversation", lastingQuietAfter},
	{agentproto.AllowAlways, "a", "always here", lastingQuietAfter},
}

type question struct {
	agentproto.Question
	answer chan agentproto.Answer
	// call is the one that the question is about. It is nil for a question about something else, such as an undo.
	call *call
	// seen is set once the question has been on the screen through a pause in the typing.
	seen bool
	// repliedTo says that the message in the input was begun after that, and so is about this question.
	repliedTo bool
	// focused says that Tab has turned from a half-typed message to the question.
	focused bool
	// pressed is the key that will answer unless another follows it.
	pressed *pressedKey
}

type pressedKey struct {
	answerKey
	typed string
}

func (a *app) addQuestion(q *question) {
	a.questions = append(a.questions, q)
	if len(a.questions) == 1 {
		a.present(q)
	}
}

func (a *app) removeQuestion(q *question) {
	i := slices.Index(a.questions, q)
	if i < 0 {
		return
	}
	a.questions = slices.Delete(a.questions, i, i+1)
	if i == 0 && len(a.questions) > 0 {
		a.present(a.questions[0])
	}
}

// present prints all that the question is about, as the frame has no room for a long diff.
func (a *app) present(q *question) {
	a.endAnswer()
	if c := a.transcript.call(q.CallID); c != nil && c.summary == q.Summary && !q.NeedsPerson {
		q.call = c
		a.printCall(c, paint.Yellow, "")
		c.shownChanges = q.Changes
	} else {
		a.say(paint.Yellow, q.Summary)
	}
	if request := terminal.BeyondSummary(q.Question); request != "" {
		a.print(a.Block(paint.Normal, "  ", request, a.textWidth())...)
	}
	a.print(a.paintChanges(q.Changes, q.call != nil && q.Kind == agentproto.KindEdit)...)
	if !a.detailFitsFrame(q) {
		a.print(a.Block(paint.Normal, "  ", q.Detail, a.textWidth())...)
	}
	a.callBack()
	a.awaitQuiet(q)
}

func (a *app) detailFitsFrame(q *question) bool {
	return len(a.Block(paint.Normal, "  ", q.Detail, a.textWidth())) <= a.height-a.batchRows()-questionRows
}

func (a *app) awaitQuiet(q *question) {
	began := time.Now()
	a.after(quietBefore, func() {
		switch {
		case !slices.Contains(a.questions, q):
		case a.lastKeyAt.After(began) || a.scrollback.isBusy() || a.dialog != nil:
			a.awaitQuiet(q)
		default:
			q.seen = true
		}
	})
}

func (a *app) takesKeys(q *question) bool {
	return q.focused || q.seen && a.input.isEmpty() && !q.repliedTo
}

func (a *app) takesFeedback(q *question) bool {
	return q.seen && q.call != nil && (q.repliedTo || a.input.isEmpty())
}

// pressInQuestion reports whether it used the key. typed is the text that the key stands for. A paste has no key.
func (a *app) pressInQuestion(key, typed string) bool {
	if len(a.questions) == 0 {
		return false
	}
	q := a.questions[0]
	if pressed := q.pressed; pressed != nil {
		if key == "enter" {
			a.reply(q, agentproto.Answer{Decision: pressed.decision})
			return true
		}
		a.input.insert(pressed.typed)
		q.pressed, q.repliedTo, q.focused = nil, !q.focused, false
	}
	i := slices.IndexFunc(answerKeys[:], func(k answerKey) bool {
		return k.key == strings.ToLower(typed) && slices.Contains(q.Decisions, k.decision)
	})
	switch {
	case i >= 0 && a.takesKeys(q):
		pressed := &pressedKey{answerKeys[i], typed}
		q.pressed = pressed
		a.after(pressed.quietAfter, func() {
			if q.pressed == pressed {
				a.reply(q, agentproto.Answer{Decision: pressed.decision})
			}
		})
	case key == "tab" && q.seen && len(a.suggestions.list.choices) == 0:
		q.focused = !q.focused
	case (key == "esc" || key == "ctrl+c") && a.turn == nil:
		a.reply(q, agentproto.Answer{Decision: agentproto.Deny})
	default:
		addsText := key == "" || typed != ""
		q.repliedTo = q.repliedTo || addsText && q.seen && a.input.isEmpty()
		q.focused = false
		return false
	}
	return true
}

// afterTyping makes a question wait for another pause once a message has been sent or erased.
func (a *app) afterTyping() {
	if len(a.questions) > 0 && a.questions[0].seen && a.input.isEmpty() {
		q := a.questions[0]
		q.seen, q.repliedTo = false, false
		a.awaitQuiet(q)
	}
}

func (a *app) reply(q *question, answer agentproto.Answer) {
	q.pressed = nil
	q.answer <- answer
	a.removeQuestion(q)
}

// replyInWords takes a message as the answer to the open question, if it was written as one.
func (a *app) replyInWords(text string) bool {
	if len(a.questions) == 0 || !a.questions[0].repliedTo {
		return false
	}
	q := a.questions[0]
	switch word := strings.ToLower(text); {
	case word == "yes":
		a.reply(q, agentproto.Answer{Decision: agentproto.Allow})
	case word == "no":
		a.reply(q, agentproto.Answer{Decision: agentproto.Deny})
	case q.call != nil && !strings.HasPrefix(text, "/"):
		a.printMessage(text)
		a.reply(q, agentproto.Answer{Decision: agentproto.Deny, Feedback: text})
	default:
		return false
	}
	return true
}

func (a *app) drawQuestion() (lines []string) {
	if len(a.questions) == 0 {
		return nil
	}
	q := a.questions[0]
	lines = []string{a.Paint(paint.Bold.With(paint.Yellow), "Allow this?") + a.Row(paint.Dim, fmt.Sprintf(" %s risk", q.Risk))}
	if q.Detail != "" && a.detailFitsFrame(q) {
		lines = append(lines, a.Block(paint.Normal, "  ", q.Detail, a.textWidth())...)
	}
	switch {
	case a.takesKeys(q):
		return append(lines, a.drawAnswerKeys(q)...)
	case !q.seen:
		return append(lines, a.Paint(paint.Dim, "  …"))
	case a.takesFeedback(q):
		return append(lines, a.Paint(paint.Dim, "  Enter denies it, with your words. Tab shows the keys."))
	}
	return append(lines, a.Paint(paint.Dim, "  Tab turns to the question, and keeps your message."))
}

func (a *app) drawAnswerKeys(q *question) []string {
	rows := []string{""}
	for _, k := range answerKeys {
		if !slices.Contains(q.Decisions, k.decision) {
			continue
		}
		shown := "  " + a.Paint(paint.Bold, "["+k.key+"]") + " " + k.label
		if q.pressed != nil && q.pressed.key == k.key {
			shown = " " + a.Paint(paint.Bold.With(paint.Cyan), "›["+k.key+"] "+k.label)
		}
		if paint.Width(rows[len(rows)-1]+shown) > a.textWidth() {
			rows = append(rows, "")
		}
		rows[len(rows)-1] += shown
	}
	return rows
}
