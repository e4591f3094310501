package slash

import (
	"slices"

	"agent-ls/internal/agentproto"
)

// A grant is a command that loosens the mode or changes the model. It counts only where a person typed it, as a
// program or a file may have got its text from anywhere.

var strictestFirst = []agentproto.Mode{agentproto.ModePlan, agentproto.ModeAgent, agentproto.ModeAutoEdit, agentproto.ModeAuto}

// Grants spells the message's grants, as in "/auto" and "/model a/b". mode and model are what holds without them.
func (m Message) Grants(mode agentproto.Mode, model string) (grants []string) {
	if slices.Index(strictestFirst, m.Mode) > max(slices.Index(strictestFirst, mode), 0) {
		grants = append(grants, "/"+ModeName(m.Mode))
	}
	if m.Model != "" && m.Model != model {
		grants = append(grants, "/model "+m.Model)
	}
	return grants
}

// Without returns the message less some of its Grants.
func (m Message) Without(grants ...string) Message {
	if slices.Contains(grants, "/"+ModeName(m.Mode)) {
		m.Mode = ""
	}
	if slices.Contains(grants, "/model "+m.Model) {
		m.Model = ""
	}
	return m
}
