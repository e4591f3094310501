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

const separator = " · "

// View draws the frame. It has no borders: when the window narrows, a terminal wraps full rows and leaves copies of them.
func (a *app) View() tea.View {
	if a.leaving {
		return tea.NewView("\n")
	}
	room := a.height - a.batchRows()
	var above, below []string
	editing, prompt, placeholder := &a.input, "> ", a.placeholder()
	if a.dialog != nil {
		editing, prompt, placeholder = &a.dialog.input, "? ", a.dialog.placeholder
		above, below = a.Block(paint.Bold, "", a.dialog.title, a.textWidth()), a.drawList(&a.dialog.list, room/2)
	} else {
		above, below = a.drawQuestion(), a.drawList(&a.suggestions.list, room/2)
	}
	rows, column, row := editing.draw(a.Brush, a.textWidth()-len(prompt), max(room/2, 1))
	if editing.isEmpty() {
		rows[0] = paint.Fit(a.Row(paint.Dim, placeholder), a.textWidth()-len(prompt))
	}
	for i := range rows {
		rows[i], prompt = a.Paint(paint.Bold.With(paint.Magenta), prompt)+rows[i], "  "
	}
	below = slices.Concat(rows, below, []string{a.statusLine()})
	below = below[:min(len(below), room)]
	var top []string
	for _, line := range slices.Concat(a.drawUnfinished(), []string{""}, a.drawActivity(), above) {
		top = append(top, paint.Break(line, a.textWidth())...)
	}
	top = last(top, room-len(below))
	view := tea.NewView(strings.Join(append(top, below...), "\n"))
	view.Cursor, view.ReportFocus = tea.NewCursor(len(prompt)+column, len(top)+row), true
	return view
}

func (a *app) placeholder() string {
	switch {
	case len(a.questions) > 0 && a.takesFeedback(a.questions[0]):
		return "or say what to do instead"
	case a.turn != nil:
		return "Type to steer"
	case a.ready && a.conversationID == "":
		return "Ask anything. @ names a file, / a command. /help has the keys."
	}
	return ""
}

// drawActivity says what the turn is doing, and which messages wait for it.
func (a *app) drawActivity() (lines []string) {
	var waiting []string
	if t := a.turn; t != nil {
		waiting = slices.Clone(t.steering)
		if len(a.questions) == 0 {
			elapsed := time.Since(t.startedAt)
			spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
			doing, advice := "Working", separator+"Esc stops"
			if t.stopped {
				doing, advice = "Stopping", ""
			} else if a.transcript.thought != "" {
				doing = "Thinking"
			}
			lines = append(lines, a.Paint(paint.Magenta, string(spinner[int(elapsed/spinInterval)%len(spinner)])+" "+doing)+
				a.Paint(paint.Dim, " "+elapsed.Truncate(time.Second).String()+advice))
		}
	}
	for _, m := range a.queued {
		waiting = append(waiting, m.text)
	}
	for _, text := range last(waiting, 3) {
		firstLine, _, _ := strings.Cut(text, "\n")
		lines = append(lines, paint.Fit(a.Row(paint.Dim, "Waiting: "+firstLine), a.textWidth()))
	}
	return lines
}

// statusLine shortens the model's name to keep the figures.
func (a *app) statusLine() string {
	width := a.textWidth() - 2
	if a.hint != "" {
		return "  " + paint.Fit(a.Row(paint.Yellow, a.hint), width)
	}
	if !a.ready {
		return a.Paint(paint.Dim, "  Starting…")
	}
	figures := ""
	if a.usage.ContextWindow > 0 {
		figures += fmt.Sprintf("%s%d%% context", separator, a.usage.ContextTokens*100/a.usage.ContextWindow)
	}
	if cost := cmp.Or(a.usage.ConversationCost, a.usage.Cost); cost != nil {
		figures += separator + agentproto.Dollars(*cost)
	}
	if running := a.runningJobs(); running > 0 {
		figures += separator + count(running, "job")
	}
	look := paint.Yellow
	switch a.mode {
	case agentproto.ModeAgent:
		look = paint.Dim
	case agentproto.ModePlan:
		look = paint.Cyan
	}
	mode := a.Row(look, string(a.mode))
	model := paint.Fit(a.Row(paint.Dim, separator+cmp.Or(a.model, "no model")), width-paint.Width(mode+figures))
	return "  " + paint.Fit(mode+model+a.Paint(paint.Dim, figures), width)
}
