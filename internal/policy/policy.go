// Package policy decides whether a tool call runs, asks the user first, or is refused. It does no I/O.
//
// Start with Decide, below. effects.go has what a call declares, rules.go the rules from the
// settings, and allowances.go what the user's earlier answers have allowed.
package policy

import "agent-ls/internal/agentproto"

// Situation is everything beside a call's own effects that bears on the decision.
type Situation struct {
	Mode agentproto.Mode
	// AutoRisk is the highest risk that runs unasked: the setting approval.auto.
	AutoRisk    agentproto.Risk
	Allow, Deny []Rule
	Allowances  []Allowance
	// WithinInlineEdit says that the call changes only the range that the user chose for an inline edit.
	WithinInlineEdit bool
	// AfterDenial says that the user has denied an earlier call of the same step.
	AfterDenial bool
	// NoCommands says that the client has ruled out every command.
	NoCommands bool
	// HookAsks says that one of the user's hooks wants them to be asked about the call.
	HookAsks bool
	// Unconfined says that agent-ls was started with --unconfined, in a container that nobody would miss.
	Unconfined bool
}

// Verdict is what happens to a call.
type Verdict string

// The verdicts.
const (
	Run    Verdict = "run"
	Ask    Verdict = "ask"
	Refuse Verdict = "refuse"
)

// Reason is why a call got its verdict.
type Reason string

// The reasons to refuse.
const (
	DenyRule      Reason = "a deny rule forbids it"
	EarlierDenial Reason = "the user denied an earlier call of the step"
	PlanMode      Reason = "plan mode allows no change"
	NoCommands    Reason = "the turn may run no command"
)

// The reasons to run.
const (
	WithinAutoRisk Reason = "its risk is within approval.auto"
	AutoEditMode   Reason = "auto-edit mode allows file changes"
	AutoMode       Reason = "auto mode allows what the sandbox and undo answer for"
	OnlyLooks      Reason = "the sandbox holds the command to looking"
	Unconfined     Reason = "agent-ls runs unconfined"
	InlineEdit     Reason = "it stays within the range of an inline edit"
	Allowed        Reason = "a rule or an allowance covers it"
)

// The reasons to ask.
const (
	AlwaysAsks Reason = "nothing can allow it in advance"
	HookAsks   Reason = "a hook wants the user asked"
	NotAllowed Reason = "nothing has allowed it"
)

// Decision is a verdict and its reason.
type Decision struct {
	Verdict Verdict
	Reason  Reason
	// Rule is the text of the rule, where the reason is DenyRule.
	Rule string
}

// Decide is the only place that decides about a call. The first case that applies wins.
func Decide(call Effects, in Situation) Decision {
	if len(call.Parts) > 0 {
		return decideParts(call.Parts, in)
	}
	if rule, denied := firstDenial(in.Deny, call); denied {
		return Decision{Verdict: Refuse, Reason: DenyRule, Rule: rule.Text}
	}
	risk := call.Risk()
	isHarmless := risk == agentproto.RiskSafe
	switch {
	case in.AfterDenial && !isHarmless:
		return Decision{Verdict: Refuse, Reason: EarlierDenial}
	case in.Mode == agentproto.ModePlan && (!call.onlyLooks() || in.NoCommands && call.Command != nil):
		return Decision{Verdict: Refuse, Reason: PlanMode}
	case in.NoCommands && call.Command != nil:
		return Decision{Verdict: Refuse, Reason: NoCommands}
	case in.HookAsks:
		return Decision{Verdict: Ask, Reason: HookAsks}
	case in.Unconfined:
		return Decision{Verdict: Run, Reason: Unconfined}
	case in.Mode == agentproto.ModeAuto && call.isContained() && !forbidsEveryChange(in.Deny):
		return Decision{Verdict: Run, Reason: AutoMode}
	case call.AlwaysAsks():
		return Decision{Verdict: Ask, Reason: AlwaysAsks}
	case isHarmless || !risk.Above(in.AutoRisk) && !call.reachesPrivateHost():
		return Decision{Verdict: Run, Reason: WithinAutoRisk}
	case call.Command != nil && call.onlyLooks() && call.isContained():
		return Decision{Verdict: Run, Reason: OnlyLooks}
	case in.Mode == agentproto.ModeAutoEdit && call.Action.ChangesFiles() && !risk.Above(agentproto.RiskMedium):
		return Decision{Verdict: Run, Reason: AutoEditMode}
	case in.WithinInlineEdit:
		return Decision{Verdict: Run, Reason: InlineEdit}
	case isAllowed(call, in.Allow, in.Allowances):
		return Decision{Verdict: Run, Reason: Allowed}
	}
	return Decision{Verdict: Ask, Reason: NotAllowed}
}
