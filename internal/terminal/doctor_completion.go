package terminal

import (
	"context"
	"fmt"

	"agent-ls/internal/agentproto"
)

// A suggestion that takes longer than this comes after the user has typed on.
const slowSuggestionMilliseconds = 1000

// completion times the model for inline completion, if one is set.
func (c *checkup) completion(ctx context.Context, model string) error {
	const topic = "completion"
	if model == "" {
		return nil
	}
	check, err := call[agentproto.CompletionCheck](ctx, c.session, agentproto.MethodCheckCompletion, nil)
	if err != nil {
		return err
	}
	if check.Problem != "" {
		c.report(failed, topic, oneLine(model), check.Problem)
		return nil
	}
	first, second := check.Milliseconds[0], check.Milliseconds[1]
	timing := fmt.Sprintf("%s answered in %d ms, and then in %d ms.", oneLine(model), first, second)
	switch {
	case !check.HasSuggested:
		c.report(warned, topic, timing, "It suggested nothing for a simple function. Choose a model that was trained to fill in the middle.")
	case second > slowSuggestionMilliseconds:
		c.report(warned, topic, timing, "That is slow for typing. Choose a smaller model, or lower completion.max_tokens.")
	default:
		c.report(passed, topic, timing)
	}
	return nil
}
