package agent

import (
	"context"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
	"agent-ls/tools"
)

// admit is the gate. It leaves a call that may run without a result, and fails any other.
func (r *runner) admit(ctx context.Context, c *call) {
	switch {
	case c.result != nil:
	case ctx.Err() != nil:
		c.fail(ctx.Err())
	case r.mode == agentproto.ModePlan && c.plan.Risk != agentproto.RiskSafe:
		c.fail(workspace.Errorf(agentproto.CodeDenied, "Not run: in plan mode only calls that look are allowed. Describe the change instead."))
	case !r.runsUnasked(c.plan):
		r.askAbout(ctx, c)
	}
}

func (r *runner) runsUnasked(plan *tools.Plan) bool {
	if plan.Risk == agentproto.RiskCritical || plan.MustAsk {
		return false
	}
	approval := r.setup.settings.Approval
	if plan.Risk == agentproto.RiskSafe || !plan.Risk.Above(agentproto.Risk(approval.Auto)) ||
		r.mode == agentproto.ModeAutoEdit && plan.Writes && !plan.Risk.Above(agentproto.RiskMedium) {
		return true
	}
	if _, within := r.withinEditRange(plan.Changes); within {
		return true
	}
	return r.isAllowed(plan, approval.Allow, r.allowances())
}

func (r *runner) askAbout(ctx context.Context, c *call) {
	lasting := allowancesFor(c.plan)
	question := agentproto.Question{
		ConversationID: r.ref.Conversation, CallID: c.ID, Tool: c.plan.Tool, Arguments: r.shownArguments(c),
		Summary: c.plan.Summary, Risk: c.plan.Risk, Decisions: []agentproto.Decision{agentproto.Deny, agentproto.Allow},
	}
	detail := slices.Clone(c.plan.Warnings)
	if len(lasting) > 0 {
		if r.ref.Conversation != "" {
			question.Decisions = append(question.Decisions, agentproto.AllowConversation)
		}
		question.Decisions = append(question.Decisions, agentproto.AllowAlways)
		detail = append(detail, "A lasting allowance would cover "+describeAll(lasting)+".")
	}
	question.Detail = strings.Join(detail, "\n")
	if c.plan.Command != nil {
		question.Command = c.plan.Command.Line
	}
	if len(c.plan.Changes) > 0 {
		question.Changes = r.agent.ws.Describe(c.plan.Changes, true)
		// A chat file keeps the diff.
		r.redactChanges(question.Changes)
	}
	c.asked = true
	answer, err := r.ask(ctx, question)
	switch {
	case ctx.Err() != nil:
		c.fail(ctx.Err())
	case err != nil || !slices.Contains(question.Decisions, answer.Decision):
		c.deniedByUser = true
		c.fail(workspace.Errorf(agentproto.CodeDenied, "Not run: the question about it got no valid answer, which allows nothing."))
	case answer.Decision == agentproto.Deny:
		c.deny(answer.Feedback)
	case answer.Decision != agentproto.Allow:
		r.grant(lasting, answer.Decision == agentproto.AllowAlways)
	}
}

func (c *call) deny(feedback string) {
	c.deniedByUser, c.feedback = true, strings.TrimSpace(text.Cut(feedback, maxMessageBytes))
	if c.feedback == "" {
		c.fail(workspace.Errorf(agentproto.CodeDenied, "The user denied this call. Do not try it again unless they ask."))
	} else {
		c.fail(workspace.Errorf(agentproto.CodeDenied, "The user denied this call, and said: %s", c.feedback))
	}
}
