package chat

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

// replayedTurns is how many of a resumed conversation's turns are printed.
const replayedTurns = 20

const keysHelp = `Enter      Send; during a turn, steer it
Ctrl-J     New line, as do Shift-Enter and \ Enter
Esc        Stop the turn
Shift-Tab  Change the mode
Tab        Complete an @path or a /command
Up, Down   Earlier messages; Ctrl-R searches them
Ctrl-O     All the output of the last command
Ctrl-G     Write the message in your editor
Ctrl-D     Leave`

// command is one that the input completes. Only those about the screen or the choice of conversation have a run. The
// server reads the others in the message.
type command struct {
	Name         string `json:"name"`
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint"`
	run          func(argument string)
}

func (a *app) ownCommands() []command {
	plain := func(run func()) func(string) { return func(string) { run() } }
	return []command{
		{"help", "List the keys and commands", "", plain(a.help)},
		{"diff", "Show the last turn's changes", "", plain(a.diff)},
		{"undo", "Take back the last turn's changes", "[force]", func(argument string) { a.restore(agentproto.MethodUndo, "undo", argument) }},
		{"redo", "Make undone changes again", "[force]", func(argument string) { a.restore(agentproto.MethodRedo, "redo", argument) }},
		{"new", "Start a new conversation", "", plain(a.whenIdle(a.startAfresh))},
		{"resume", "Pick an earlier conversation", "", plain(a.whenIdle(a.pickConversation))},
		{"jobs", "Show, open or stop background jobs", "", plain(a.pickJob)},
		{"quit", "Leave", "", plain(a.leave)},
	}
}

func (a *app) allCommands() []command {
	all := a.ownCommands()
	for _, c := range a.serverCommands {
		if !slices.ContainsFunc(all, func(known command) bool { return known.Name == c.Name }) {
			all = append(all, c)
		}
	}
	return all
}

func (a *app) loadCommands() {
	attempt(a, "agent/listCommands", nil, func(listed struct{ Commands []command }, err error) {
		if err == nil {
			a.serverCommands = listed.Commands
		}
	})
}

// runOwnCommand reports whether the message was a command of this client.
func (a *app) runOwnCommand(text string) bool {
	name, argument, _ := strings.Cut(text, " ")
	switch text {
	case "/model":
		a.pickModel()
		return true
	case "/exit":
		name = "/quit"
	case "/clear":
		name = "/new"
	}
	for _, c := range a.ownCommands() {
		if name != "/"+c.Name {
			continue
		}
		argument = strings.TrimSpace(argument)
		if argument == "" || c.ArgumentHint == "["+argument+"]" {
			c.run(argument)
		} else {
			a.hint = "The command is: " + strings.TrimSpace(name+" "+c.ArgumentHint)
			a.input.paste(text)
		}
		return true
	}
	return false
}

func (a *app) whenIdle(run func()) func() {
	return func() {
		if a.turn != nil {
			a.hint = "A turn is running. Esc stops it."
		} else {
			run()
		}
	}
}

func (a *app) help() {
	a.say(paint.Normal, keysHelp)
	a.gap()
	for _, c := range a.allCommands() {
		name := a.Row(paint.Cyan, "/"+c.Name)
		a.print(paint.Fit(name+strings.Repeat(" ", max(11-paint.Width(name), 1))+a.Row(paint.Normal, c.Description), a.textWidth()))
	}
}

// With no conversation, the server would take the folder's last turn, which the user may never have seen.
const noTurnYet = "This conversation has no turn yet. /resume picks an earlier one."

func (a *app) diff() {
	if a.conversationID == "" {
		a.say(paint.Dim, noTurnYet)
		return
	}
	request(a, agentproto.MethodChanges, agentproto.ChangesParams{ConversationID: a.conversationID}, func(result agentproto.ChangesResult) {
		if len(result.Changes) == 0 {
			a.say(paint.Dim, "No changes to show.")
			return
		}
		a.printMessage("/diff")
		a.print(a.paintChanges(result.Changes, false)...)
	})
}

func (a *app) restore(method, verb, argument string) {
	if a.conversationID == "" {
		a.say(paint.Dim, noTurnYet)
		return
	}
	params := agentproto.ChangesParams{ConversationID: a.conversationID, Force: argument == "force"}
	if params.Force {
		params.TurnID = a.conflictedTurn[verb]
	}
	a.stopTurn()
	request(a, method, params, func(result agentproto.UndoResult) {
		a.conflictedTurn = nil
		if !slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.CanForce }) {
			a.say(paint.Normal, cmp.Or(result.Message, "Nothing to "+verb+"."))
			return
		}
		a.conflictedTurn = map[string]string{verb: result.TurnID}
		a.say(paint.Yellow, result.Message+" To "+verb+" anyway: /"+verb+" force")
	})
}

func (a *app) forgetConversation() {
	a.conversationID, a.usage, a.conflictedTurn = "", agentproto.Usage{}, nil
}

func (a *app) startAfresh() {
	a.forgetConversation()
	a.say(paint.Dim, "─── New conversation")
}

func (a *app) pickConversation() {
	request(a, agentproto.MethodListConversations, nil, func(listed agentproto.ListConversationsResult) {
		if len(listed.Conversations) == 0 {
			a.say(paint.Dim, "This folder has no conversations.")
			return
		}
		var choices []choice
		for _, row := range listed.Conversations {
			choices = append(choices, choice{row.Title, age(row.UpdatedAt), a.whenIdle(func() { a.resume(row, a.sendQueued) })})
		}
		a.choose("Resume a conversation", choices)
	})
}

func age(then time.Time) string {
	switch passed := time.Since(then); {
	case passed < time.Minute:
		return "just now"
	case passed < time.Hour:
		return count(int(passed.Minutes()), "minute") + " ago"
	case passed < 24*time.Hour:
		return count(int(passed.Hours()), "hour") + " ago"
	}
	return then.Local().Format(time.DateOnly)
}

func (a *app) resumeNewest(then func()) {
	attempt(a, agentproto.MethodListConversations, nil, func(listed agentproto.ListConversationsResult, err error) {
		switch {
		case err != nil:
			a.say(paint.Red, err.Error())
		case len(listed.Conversations) == 0:
			a.say(paint.Dim, "This folder has no conversation to continue, so this is a new one.")
		default:
			a.resume(listed.Conversations[0], then)
			return
		}
		then()
	})
}

// resume prints a stored conversation. The mode and the model stay as they are, as the user did not choose the old ones now.
func (a *app) resume(row agentproto.Conversation, then func()) {
	a.ready = false // A message that is sent meanwhile belongs to the resumed conversation.
	params := agentproto.ConversationParams{ConversationID: row.ConversationID}
	attempt(a, agentproto.MethodGetConversation, params, func(stored agentproto.GetConversationResult, err error) {
		if err != nil {
			a.say(paint.Red, err.Error())
		} else {
			a.forgetConversation()
			a.conversationID = row.ConversationID
			a.say(paint.Dim, "─── Resumed: "+row.Title)
			a.replay(stored.Events)
		}
		a.ready = true
		then()
	})
}

func (a *app) replay(events []agentproto.Event) {
	var starts []int
	for i, event := range events {
		if event.Type == agentproto.EventStart {
			starts = append(starts, i)
		}
	}
	if skipped := len(starts) - replayedTurns; skipped > 0 {
		a.say(paint.Dim, "… "+count(skipped, "earlier turn"))
		events = events[starts[skipped]:]
	}
	for _, event := range events {
		if event.Type == agentproto.EventStart {
			a.endStep()
			a.printMessage(event.Message)
		}
		a.show(event)
		switch {
		case event.Type != agentproto.EventDone || event.StopReason == agentproto.StopEnd:
		case event.StopReason == agentproto.StopError:
			a.say(paint.Red, event.Message)
		default:
			a.say(paint.Yellow, stopNote(event.StopReason))
		}
	}
	a.endStep()
}
