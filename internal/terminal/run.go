package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// streamToken is the JSON of the progress token under which a turn's events arrive.
const streamToken = `"turn"`

// Turn holds the arguments of agent-ls run.
type Turn struct {
	Prompt string
	// Piped is attached to the prompt.
	Piped string
	Model string
	Mode  agentproto.Mode
	// Continue takes the folder's newest conversation.
	Continue bool
	// Unconfined says that Client.Serve starts a server with no limits, of which the user is warned.
	Unconfined bool
}

// Run runs one turn. It fails unless the model finished its answer.
func (c Client) Run(ctx context.Context, turn Turn) error {
	view := &turnView{}
	prepare := func(s *session) {
		s.autoEditHelps = turn.Mode != agentproto.ModeAutoEdit && turn.Mode != agentproto.ModeAuto
		s.inAutoMode = turn.Mode == agentproto.ModeAuto
		view.session, s.onEvent = s, view.show
		if s.JSON {
			s.onEvent, s.onQuestion = s.printJSON, s.printQuestion
		}
	}
	return c.withServer(ctx, prepare, func(ctx context.Context, s *session) error {
		// The status looks for the default model, which a turn that names its own need not wait for.
		if turn.Model == "" {
			s.warnOfProblems(ctx)
		}
		if turn.Unconfined {
			s.warnOnce("Running unconfined: the agent can read, change and run anything that you can, and asks nothing.")
		}
		params := agentproto.ChatParams{
			Message: turn.Prompt, Model: turn.Model, Mode: turn.Mode, StreamToken: json.RawMessage(streamToken),
			NoCommands: turn.Mode == agentproto.ModePlan, Unattended: turn.Unconfined || c.Yes || !c.hasKeyboard(),
		}
		if strings.TrimSpace(turn.Piped) != "" {
			params.Context = []agentproto.ContextItem{{Text: turn.Piped, Label: "standard input"}}
		}
		if turn.Continue {
			listed, err := call[agentproto.ListConversationsResult](ctx, s, agentproto.MethodListConversations, nil)
			if err != nil {
				return err
			}
			if len(listed.Conversations) == 0 {
				return errors.New("This folder has no conversation to continue. Leave out --continue to start one.")
			}
			params.ConversationID = listed.Conversations[0].ConversationID
		}
		result, err := call[agentproto.ChatResult](ctx, s, agentproto.MethodChat, params)
		if err != nil {
			return err
		}
		if !s.JSON {
			s.note(dim, summary(result))
		}
		if view.isPlan && result.StopReason == agentproto.StopEnd {
			s.note(dim, `To carry out this plan: agent-ls run --continue --auto "Go ahead."`)
		}
		return s.stopError(result.StopReason)
	})
}

// printQuestion adds a permission prompt to the events, so that a script can tell which calls needed one.
func (s *session) printQuestion(question agentproto.Question) {
	line, err := json.Marshal(struct {
		Type     string              `json:"type"`
		Question agentproto.Question `json:"question"`
	}{"question", question})
	if err == nil {
		s.printJSON(line)
	}
}

func (c Client) hasKeyboard() bool {
	if c.OpenKeyboard == nil {
		return false
	}
	keyboard, err := c.OpenKeyboard()
	if err == nil {
		keyboard.close()
	}
	return err == nil
}

// warnOfProblems prints the problems in the status. It says nothing if there is no model, as the turn will report that.
func (s *session) warnOfProblems(ctx context.Context) {
	status, err := call[agentproto.Status](ctx, s, agentproto.MethodStatus, agentproto.StatusParams{})
	if err == nil && status.Model != "" {
		for _, problem := range status.Problems {
			s.warnOnce(problem)
		}
	}
}

func summary(result agentproto.ChatResult) string {
	line := fmt.Sprintf("%d tokens in, %d out.", result.Usage.InputTokens, result.Usage.OutputTokens)
	if cost := result.Usage.Cost; cost != nil {
		line += " Cost: " + agentproto.Dollars(*cost)
		if total := result.Usage.ConversationCost; total != nil && *total != *cost {
			line += ", and " + agentproto.Dollars(*total) + " for the whole conversation"
		}
		line += "."
	}
	if len(result.Changes) > 0 {
		line += " " + wayBack(agentproto.CountFiles(result.Changes), result.TurnID)
	}
	return line
}

func wayBack(changedFiles int, turnID string) string {
	return fmt.Sprintf("Changed %s; to take that back: agent-ls undo --turn %s", count(changedFiles, "file"), turnID)
}

func (s *session) stopError(reason agentproto.StopReason) error {
	const goOn = ` To go on: agent-ls run --continue "..."`
	switch reason {
	case agentproto.StopEnd:
		return nil
	case agentproto.StopDenied:
		if err := s.denial(); err != nil {
			return err
		}
		return errors.New("The turn ended at your denial." + goOn)
	case agentproto.StopLength:
		return errors.New("The answer was cut off at the output limit." + goOn)
	case agentproto.StopStepLimit:
		return errors.New("The turn reached its limit of steps (max_steps)." + goOn)
	case agentproto.StopCostLimit:
		return errors.New("The turn was stopped by its budget (max_cost)." + goOn)
	case agentproto.StopHook:
		return errors.New("A hook ended the turn." + goOn)
	case agentproto.StopLoop:
		return errors.New("The model kept repeating one call, so the turn was stopped." + goOn)
	case agentproto.StopRefusal:
		return errors.New("The model refused. Reword the prompt, or try another --model.")
	}
	return fmt.Errorf("The turn stopped early: %s.", reason)
}
