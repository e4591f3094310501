package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
)

// ownCommand does what other front ends have a button or a code action for. It is no turn, and the model does not see it.
type ownCommand struct {
	agentproto.Command
	run func(ctx context.Context, v *view, words string) error
}

var ownCommands = []ownCommand{
	{agentproto.Command{Name: "undo", Description: "Take back the last turn's changes", ArgumentHint: "[force]"}, undo},
	{agentproto.Command{Name: "redo", Description: "Make again what was undone", ArgumentHint: "[force]"}, redo},
	{agentproto.Command{Name: "jobs", Description: "List, open or stop background commands", ArgumentHint: "[open ID | stop ID]"}, jobs},
}

func findOwnCommand(message string) (command ownCommand, words string, found bool) {
	name, words := slash.Invocation(message)
	for _, command := range ownCommands {
		if strings.EqualFold(command.Name, name) {
			return command, words, true
		}
	}
	return ownCommand{}, "", false
}

// showCommands tells the client of the commands, if they have changed. Zed refuses to send any other.
func (c *conversation) showCommands() {
	commands := slices.DeleteFunc(c.project.session.Commands(c.project.session.Context()), func(command agentproto.Command) bool {
		_, _, isHidden := findOwnCommand("/" + command.Name)
		return isHidden
	})
	for _, own := range ownCommands {
		commands = append(commands, own.Command)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Equal(commands, c.shownCommands) {
		return
	}
	c.shownCommands = commands
	var described []object
	for _, command := range commands {
		entry := object{"name": command.Name, "description": command.Description}
		if command.ArgumentHint != "" {
			entry["input"] = object{"hint": command.ArgumentHint}
		}
		described = append(described, entry)
	}
	c.update("available_commands_update", object{"availableCommands": described})
}

func undo(ctx context.Context, v *view, words string) error {
	s := v.conversation.project.session
	return restore(v, "undo", words, func(params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		// What the last undo left belongs to a turn that may no longer be the latest with something to undo.
		if left := s.RevertAnyway(); params.Force && left != nil && v.conversation.hasTurn(left.TurnID) {
			params = *left
		}
		return s.UndoAsking(ctx, params, v.ask)
	})
}

func redo(ctx context.Context, v *view, words string) error {
	return restore(v, "redo", words, func(params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		return v.conversation.project.session.Redo(ctx, params)
	})
}

func (c *conversation) hasTurn(turnID string) bool {
	_, found := c.project.session.TurnStart(c.id, turnID)
	return found
}

func restore(v *view, verb, words string, run func(agentproto.ChangesParams) (agentproto.UndoResult, error)) error {
	if words != "" && words != "force" {
		v.say(fmt.Sprintf("Nothing was done. Write /%s alone, or /%[1]s force.", verb))
		return nil
	}
	result, err := run(agentproto.ChangesParams{ConversationID: v.conversation.id, Force: words == "force"})
	if err != nil {
		return err
	}
	message := cmp.Or(result.Message, "There is nothing to "+verb+" in this conversation.")
	if slices.ContainsFunc(result.Conflicts, func(c agentproto.Conflict) bool { return c.CanForce }) {
		message += " To override that, write /" + verb + " force."
	}
	v.say(message)
	return nil
}

func jobs(_ context.Context, v *view, words string) (err error) {
	s := v.conversation.project.session
	var lines []string
	switch verb, id, _ := strings.Cut(words, " "); verb {
	case "open":
		var url string
		url, err = s.OpenShellJob(strings.TrimSpace(id), 0)
		lines = []string{"It is at " + url}
	case "stop":
		err = s.StopShellJob(strings.TrimSpace(id))
		lines = []string{"It has stopped."}
	case "":
		for _, job := range s.RunningShellJobs() {
			lines = append(lines, job.ID+": "+job.Command)
		}
	default:
		lines = []string{"Write /jobs alone, /jobs open ID, or /jobs stop ID."}
	}
	if err == nil {
		v.say(cmp.Or(strings.Join(lines, "\n\n"), "No command runs in the background."))
	}
	return err
}
