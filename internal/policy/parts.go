package policy

import "slices"

// AddPart adds to a call that does the work of several tools what one of those would do.
// The call's own action becomes the riskiest of its parts', which is how a client shows it.
func (e *Effects) AddPart(part Effects) {
	part.partOf = e.Tool
	e.Parts, e.Paths = append(e.Parts, part), append(e.Paths, part.Paths...)
	e.Irreversible = e.Irreversible || part.Irreversible
	if actions[part.Action].risk.Above(actions[e.Action].risk) {
		e.Action = part.Action
	}
}

// IsOnly reports whether the call is one of this tool, or made up of nothing else.
func (e Effects) IsOnly(tool string) bool {
	return e.Tool == tool || len(e.Parts) > 0 && !slices.ContainsFunc(e.Parts, func(part Effects) bool { return part.Tool != tool })
}

// decideParts decides about each part as about a call of its own. The strictest verdict holds for them all.
func decideParts(parts []Effects, in Situation) Decision {
	strictness := func(d Decision) int {
		if d.Reason == DenyRule {
			return 3
		}
		return slices.Index([]Verdict{Run, Ask, Refuse}, d.Verdict)
	}
	var decisions []Decision
	for _, part := range parts {
		decisions = append(decisions, Decide(part, in))
	}
	return slices.MaxFunc(decisions, func(a, b Decision) int { return strictness(a) - strictness(b) })
}

// allowancesOfParts joins what an answer would allow for each part. It is empty if no answer can last for one of them.
func allowancesOfParts(parts []Effects, allowancesOf func(Effects) []Allowance) (joined []Allowance) {
	for _, part := range parts {
		own := allowancesOf(part)
		if len(own) == 0 {
			return nil
		}
		joined = append(joined, slices.DeleteFunc(own, func(a Allowance) bool { return slices.Contains(joined, a) })...)
	}
	return joined
}
