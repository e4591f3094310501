package chat

import (
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

// printCall prints a call's line, and returns false if the painted outcome did not fit on it.
func (a *app) printCall(c *call, look paint.Style, outcome string) (fits bool) {
	t := &a.transcript
	if t.lastCall == c {
		return false
	}
	if !t.inCalls {
		a.gap()
	}
	t.inCalls, t.lastCall, c.printed = true, c, true
	// The line is not wrapped at spaces, as that would hide some of a command's own.
	line := a.Paint(look, "• ") + a.Row(paint.Normal, c.summary)
	if outcome != "" && paint.Width(line+separator+outcome) <= a.textWidth() {
		a.print(line + a.Paint(paint.Dim, separator) + outcome)
		return true
	}
	a.print(line)
	return false
}

func (a *app) endCall(c *call, result agentproto.ToolResult) {
	t := &a.transcript
	t.calls = slices.DeleteFunc(t.calls, func(other *call) bool { return other == c })
	mark, look, outcome := paint.Green, paint.Dim, result.Summary
	if exitCode, _ := result.Data["exitCode"].(float64); !result.OK || exitCode != 0 {
		mark, look = paint.Red, paint.Red
	}
	isEdit := c.kind == agentproto.KindEdit
	if isEdit && result.OK && len(result.Changes) > 0 {
		outcome = "" // The diff says it all.
	}
	if result.OK && !c.printed && restates(outcome, c) {
		c.summary, outcome = outcome, ""
	}
	fits := a.printCall(c, mark, a.Row(look, outcome))
	a.printEndOfOutput(c, result)
	if !fits && outcome != "" {
		a.print(a.Block(look, a.Paint(paint.Dim, "  └ "), outcome, a.textWidth())...)
	}
	unseen := slices.DeleteFunc(result.Changes, func(change agentproto.Change) bool {
		return slices.ContainsFunc(c.shownChanges, func(shown agentproto.Change) bool { return shown.URI == change.URI && shown.Diff == change.Diff })
	})
	a.print(a.abridge(a.paintChanges(unseen, isEdit), diffRows, separator+"/diff")...)
}

func (a *app) printEndOfOutput(c *call, result agentproto.ToolResult) {
	output := c.output
	isCut := result.Data["wasTruncated"] == true
	// The events lack the end of a very long output, and stored ones have none of it. The result has it, before its notes.
	if notes := strings.LastIndex(result.Content, "\n["+result.Message+"]"); notes >= 0 && (isCut || len(output) == 0) {
		output = []byte(result.Content[:notes])
	}
	if len(output) == 0 {
		return
	}
	a.transcript.lastOutput = output
	if path, isKept := result.Data["outputPath"].(string); isKept {
		if kept, err := readEnd(path); err == nil {
			a.transcript.lastOutput = kept
		}
	}
	rows := a.drawOutput(output)
	if hidden := len(outputLines(output)) - len(rows); isCut {
		a.print(a.Paint(paint.Dim, "  │ … many earlier lines"+separator+"Ctrl-O"))
	} else if hidden > 0 {
		a.print(a.Paint(paint.Dim, "  │ … "+count(hidden, "earlier line")+separator+"Ctrl-O"))
	}
	a.print(rows...)
}

// restates reports whether an outcome names the file that its call names, as "Read a.go (6 lines)" does for "Read 'a.go'".
func restates(outcome string, c *call) bool {
	parts := strings.Split(c.summary, "'")
	isAboutFile := c.kind == agentproto.KindRead || c.kind == agentproto.KindMove || c.kind == agentproto.KindDelete
	return isAboutFile && len(parts) > 2 && strings.Contains(outcome+" ", " "+parts[1]+" ")
}

// paintChanges draws diffs. With named set, the line above has the path, so a single edit needs no heading.
func (a *app) paintChanges(changes []agentproto.Change, named bool) (lines []string) {
	for _, change := range changes {
		lines = append(lines, strings.Split(strings.TrimSuffix(a.server.PaintChange(change), "\n"), "\n")...)
		if change.Files > 0 {
			lines = append(lines, a.Paint(paint.Dim, "  with "+count(change.Files, "file")))
		}
		if change.More > 0 {
			lines = append(lines, a.Paint(paint.Dim, "  and "+count(change.More, "more file")))
		}
	}
	if named && len(changes) == 1 && changes[0].Kind == agentproto.ChangeEdit {
		return lines[1:]
	}
	return lines
}

// outputLines splits a command's output. Of a line that was drawn over after a CR, as progress is, the last state counts.
func outputLines(output []byte) []string {
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(output), "\uFFFD"), "\r\n"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = paint.ExpandTabs(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines
}

func (a *app) drawOutput(output []byte) (rows []string) {
	for _, line := range last(outputLines(last(output, tailBytes)), outputRows) {
		rows = append(rows, paint.Fit(a.Paint(paint.Dim, "  │ "+line), a.textWidth()))
	}
	return rows
}

// showWholeOutput prints the output of the running command, or else of the last.
func (a *app) showWholeOutput() {
	output := a.transcript.lastOutput
	for _, c := range a.transcript.calls {
		if len(c.output) > 0 {
			output = c.output
		}
	}
	a.printOutput(output)
}

func (a *app) printOutput(output []byte) {
	if len(output) == 0 {
		a.hint = "There is no output to show."
		return
	}
	a.gap()
	if len(output) >= keptOutputBytes {
		a.print(a.Paint(paint.Dim, "… The start of the output is left out."))
	}
	for _, line := range outputLines(output) {
		a.print(a.Paint(paint.Normal, line))
	}
}
