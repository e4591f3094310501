package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-ls/agent"
	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
)

// heldCommand does what other clients have a button or a code action for. It is no turn, and the model does not see it.
type heldCommand struct {
	name, description, hint string
	run                     func(c *HeldConversation, ctx context.Context, words string, ask agent.Asker) (remark string, err error)
}

var heldCommands = [...]heldCommand{
	{"undo", "Take back the last turn's changes", "[force]", (*HeldConversation).undo},
	{"redo", "Make undone changes again", "[force]", (*HeldConversation).redo},
	{"jobs", "List, open or stop background commands", "[open ID | stop ID]", (*HeldConversation).jobs},
}

func findHeldCommand(message string) (command heldCommand, words string, found bool) {
	name, words := slash.Invocation(message)
	for _, command := range heldCommands {
		if strings.EqualFold(command.name, name) {
			return command, words, true
		}
	}
	return heldCommand{}, "", false
}

// Commands is Session.Commands with those that only a held conversation has.
func (c *HeldConversation) Commands(ctx context.Context) []agentproto.Command {
	commands := slices.DeleteFunc(c.session.Commands(ctx), func(command agentproto.Command) bool {
		_, _, isHidden := findHeldCommand("/" + command.Name)
		return isHidden
	})
	for _, own := range heldCommands {
		commands = append(commands, agentproto.Command{Name: own.name, Description: own.description, ArgumentHint: own.hint})
	}
	return commands
}

func (c *HeldConversation) undo(ctx context.Context, words string, ask agent.Asker) (string, error) {
	return c.restore(ctx, "undo", words, func(ctx context.Context, params agentproto.ChangesParams) (agentproto.UndoResult, error) {
		return c.session.UndoAsking(ctx, params, ask)
	})
}

func (c *HeldConversation) redo(ctx context.Context, words string, _ agent.Asker) (string, error) {
	return c.restore(ctx, "redo", words, c.session.Redo)
}

func (c *HeldConversation) restore(ctx context.Context, verb, words string, run restoreFunc) (string, error) {
	if words != "" && words != "force" {
		return fmt.Sprintf("Nothing was done. Write /%s alone, or /%[1]s force.", verb), nil
	}
	params := agentproto.ChangesParams{ConversationID: c.ID, Force: words == "force"}
	c.mu.Lock()
	if params.Force {
		// The turn with the conflict may no longer be the one that would be taken next.
		params.TurnID = c.conflicted[verb]
	}
	c.mu.Unlock()
	result, err := run(ctx, params)
	if err != nil {
		return "", err
	}
	remark := cmp.Or(result.Message, "There is nothing to "+verb+" in this conversation.")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conflicted = nil
	if overrideOf(result) != nil {
		c.conflicted = map[string]string{verb: result.TurnID}
		remark += " To override that, write /" + verb + " force."
	}
	return remark, nil
}

func (c *HeldConversation) jobs(_ context.Context, words string, _ agent.Asker) (string, error) {
	switch verb, id, _ := strings.Cut(words, " "); verb {
	case "open":
		url, err := c.session.OpenShellJob(strings.TrimSpace(id), 0)
		return "It is at " + url, err
	case "stop":
		return "It has stopped.", c.session.StopShellJob(strings.TrimSpace(id))
	case "":
		var lines []string
		for _, job := range c.session.RunningShellJobs() {
			lines = append(lines, job.ID+": "+job.Command)
		}
		return cmp.Or(strings.Join(lines, "\n\n"), "No command runs in the background."), nil
	}
	return "Write /jobs alone, /jobs open ID, or /jobs stop ID.", nil
}
