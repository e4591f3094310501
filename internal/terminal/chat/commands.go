package chat

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal/paint"
)

const keysHelp = `Enter      Send; during a turn, steer it
Ctrl-J     New line, as do Shift-Enter and \ Enter
Esc        Stop the turn
Shift-Tab  Change the mode
Tab        Complete an @path or a /command
Up, Down   Earlier messages; Ctrl-R searches them
Ctrl-O     All the output of the last command
Ctrl-G     Write the message in your editor
Ctrl-D     Leave`

// ownCommand is about the screen or the choice of conversation. The server reads all other commands in the message.
type ownCommand struct {
	name, description string
	run               func()
	// forced runs for "/NAME force". It is nil for a command that takes no argument.
	forced func()
}

func (a *app) ownCommands() []ownCommand {
	restore := func(method string, force bool) func() { return func() { a.restore(method, force) } }
	return []ownCommand{
		{"help", "List the keys and commands", a.help, nil},
		{"diff", "Show the last turn's changes", a.diff, nil},
		{"undo", "Take back the last turn's changes", restore(agentproto.MethodUndo, false), restore(agentproto.MethodUndo, true)},
		{"redo", "Make undone changes again", restore(agentproto.MethodRedo, false), restore(agentproto.MethodRedo, true)},
		{"new", "Start a new conversation", a.whenIdle(a.startAfresh), nil},
		{"resume", "Pick an earlier conversation", a.whenIdle(a.pickConversation), nil},
		{"jobs", "Show, open or stop background jobs", a.pickJob, nil},
		{"quit", "Leave", a.leave, nil},
	}
}

func (a *app) allCommands() (all []agentproto.Command) {
	for _, c := range a.ownCommands() {
		all = append(all, agentproto.Command{Name: c.name, Description: c.description})
	}
	for _, c := range a.serverCommands {
		if !slices.ContainsFunc(all, func(known agentproto.Command) bool { return known.Name == c.Name }) {
			all = append(all, c)
		}
	}
	return all
}

func (a *app) loadCommands() {
	request(a, agentproto.MethodListCommands, nil, func(listed agentproto.ListCommandsResult) {
		if !slices.Equal(a.serverCommands, listed.Commands) {
			a.serverCommands = listed.Commands
			a.suggestAnew()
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
		switch {
		case !strings.EqualFold(name, "/"+c.name):
			continue
		case argument == "":
			c.run()
		case strings.TrimSpace(argument) == "force" && c.forced != nil:
			c.forced()
		default:
			a.hint = name + " does not take those words."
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
		if slices.ContainsFunc(a.jobs, func(job agentproto.ShellJob) bool { return job.TurnID == result.TurnID }) {
			a.diffTurnBeforeJob()
		}
	})
}

// diffTurnBeforeJob adds the agent's own changes to those of a background job, which count as a later turn.
func (a *app) diffTurnBeforeJob() {
	a.say(paint.Dim, "That is what a background job wrote.")
	turnID := a.changedTurn[a.conversationID]
	if turnID == "" {
		return
	}
	request(a, agentproto.MethodChanges, agentproto.ChangesParams{TurnID: turnID}, func(result agentproto.ChangesResult) {
		if len(result.Changes) > 0 {
			a.say(paint.Dim, "The agent's own changes:")
			a.print(a.paintChanges(result.Changes, false)...)
		}
	})
}

func (a *app) restore(method string, force bool) {
	if a.conversationID == "" {
		a.say(paint.Dim, noTurnYet)
		return
	}
	params := agentproto.ChangesParams{ConversationID: a.conversationID, Force: force}
	verb := path.Base(method)
	if force {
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
