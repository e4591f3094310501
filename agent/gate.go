package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// admit acts on the policy's decision about a call. It gives a call that may not run its result, and leaves any other without.
func (r *runner) admit(ctx context.Context, c *call) {
	if c.result != nil {
		return
	}
	decision, err := r.decide(c)
	if err == nil && !c.hooksSawPlan {
		c.hooksSawPlan = true
		err = r.guard(ctx, c)
	}
	if err == nil && c.hookAsks {
		decision, err = r.decide(c)
	}
	for err == nil && decision.Verdict == policy.Ask && !c.asked && ctx.Err() == nil {
		r.askUser(ctx, c)
		if c.result != nil {
			return
		}
		// The user may have added a deny rule, or changed the mode, while the question was open.
		decision, err = r.decide(c)
	}
	if err != nil {
		c.fail(err)
	} else if c.plan.Command != nil {
		c.plan.Command.Unreviewed = decision.Reason == policy.AutoMode && !c.asked
	}
}

// decide puts a call to the policy, under the settings as they are now. It fails where the call cannot or may not run.
func (r *runner) decide(c *call) (policy.Decision, error) { return r.decideIn(r.mode(), c) }

func (r *runner) decideIn(mode agentproto.Mode, c *call) (policy.Decision, error) {
	now := r.agent.refreshed()
	if broken := now.settings.Broken; broken != "" {
		return policy.Decision{}, &workspace.Error{Code: agentproto.CodeFailed, Message: broken, Summary: broken}
	}
	_, withinInlineEdit := r.withinEditRange(c.plan.Changes)
	if r.isReview {
		mode = agentproto.ModePlan
	}
	decision := policy.Decide(c.plan.Effects, policy.Situation{
		Mode: mode, AutoRisk: agentproto.Risk(now.settings.Approval.Auto), Allow: now.allow, Deny: r.denyRules(now),
		Allowances: r.allowances(), WithinInlineEdit: withinInlineEdit, AfterDenial: c.afterDenial,
		NoCommands: r.noCommands, HookAsks: c.hookAsks, Unconfined: r.agent.ws.Unconfined(),
	})
	switch {
	// A deny rule comes before the tool's own error, which could reveal what the rule hides.
	case c.planErr != nil && decision.Reason != policy.DenyRule:
		return decision, c.planErr
	case decision.Reason == policy.PlanMode && decision.Verdict == policy.Refuse && r.isReview:
		return decision, denial("Not run, as a review only looks", "Not run: a review may only look. Report a finding instead.")
	case decision.Verdict == policy.Refuse:
		return decision, refusal(decision)
	}
	return decision, nil
}

// denyRules returns the current deny rules, and also those that the turn began with. So a turn that
// edits the workspace's settings file cannot lift a rule for itself.
func (r *runner) denyRules(now *setup) []policy.Rule {
	if now == r.setup {
		return now.deny
	}
	return slices.Concat(now.deny, r.setup.deny)
}

func refusal(decision policy.Decision) error {
	switch decision.Reason {
	case policy.DenyRule:
		return denial(fmt.Sprintf("Forbidden by the rule %q in approval.deny", decision.Rule),
			fmt.Sprintf("Not run: the rule %q in approval.deny forbids it. Do not work around it.", decision.Rule))
	case policy.PlanMode:
		return denial("Not run in plan mode", "Not run: in plan mode only calls that look are allowed. Describe the change instead.")
	case policy.NoCommands:
		return denial("Not run, as this turn may run no command", "Not run: this turn may run no command. Use the file tools.")
	}
	return denial("Skipped, as you denied an earlier call", "Skipped, as the user denied an earlier call of this step.")
}

func denial(forUser, forModel string) error {
	return &workspace.Error{Code: agentproto.CodeDenied, Summary: forUser, Message: forModel}
}

// askUser waits for the user's answer about a call. It fails the call unless they allow it.
func (r *runner) askUser(ctx context.Context, c *call) {
	question := r.questionAbout(c)
	r.notify(ctx, question)
	answer, settledByMode, err := r.askUntilSettled(ctx, c, question)
	c.asked = !settledByMode
	switch {
	case ctx.Err() != nil:
		c.fail(ctx.Err())
	case settledByMode:
	case err != nil || !slices.Contains(question.Decisions, answer.Decision):
		c.deniedByUser = true
		c.fail(denial("Not run, as the question got no answer", "Not run: the question about it got no valid answer, which allows nothing."))
	case answer.Decision == agentproto.Deny:
		c.deny(answer.Feedback)
	case answer.Decision == agentproto.AllowConversation:
		r.grant(policy.ForConversation(c.plan.Effects), false)
	case answer.Decision == agentproto.AllowAlways:
		r.grant(policy.AllowancesFor(c.plan.Effects), true)
	}
}

// questionAbout words a permission prompt.
func (r *runner) questionAbout(c *call) agentproto.Question {
	effects := c.plan.Effects
	question := agentproto.Question{
		ConversationID: r.ref.Conversation, CallID: c.ID, Tool: c.plan.Tool, Arguments: r.shownArguments(c), Summary: c.plan.Summary,
		Risk: effects.Risk(), Kind: effects.Action.Kind(), Locations: r.shownLocations(c),
		Decisions: []agentproto.Decision{agentproto.Deny, agentproto.Allow}, OffersAuto: r.offersAuto(c),
	}
	detail := slices.Clone(c.plan.Warnings)
	// No allowance would spare the user a question that a hook asks for.
	if always := policy.AllowancesFor(effects); len(always) > 0 && !c.hookAsks {
		covers := listAllowances(always)
		if r.ref.Conversation != "" {
			question.Decisions = append(question.Decisions, agentproto.AllowConversation)
			if wider := listAllowances(policy.ForConversation(effects)); wider != covers {
				detail = append(detail, "Allowing it for this conversation covers "+wider+".")
			}
		}
		question.Decisions = append(question.Decisions, agentproto.AllowAlways)
		detail = append(detail, "A lasting allowance would cover "+covers+".")
	}
	question.Detail = strings.Join(detail, "\n")
	if effects.Command != nil {
		question.Command = effects.Command.Line
	}
	if len(c.plan.Changes) > 0 {
		question.Changes = r.agent.ws.Describe(c.plan.Changes, true)
		// The diff may be written into a chat file, so it must hold no key.
		r.redactChanges(question.Changes)
	}
	return question
}

func listAllowances(allowances []policy.Allowance) string {
	var covered []string
	for _, allowance := range allowances {
		covered = append(covered, allowance.String())
	}
	return strings.Join(covered, ", and ")
}

func (c *call) deny(feedback string) {
	c.deniedByUser, c.feedback = true, strings.TrimSpace(text.Cut(feedback, maxMessageBytes))
	if c.feedback == "" {
		c.fail(denial("You denied this call", "The user denied this call. Do not try it again unless they ask."))
		return
	}
	firstLine, _, _ := strings.Cut(c.feedback, "\n")
	c.fail(denial("You denied this call, and said: "+firstLine, "The user denied this call, and said: "+c.feedback))
}
