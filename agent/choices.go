package agent

import (
	"cmp"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/store/history"
)

// order is a request with the commands at the start of its message applied. Its Mode is the turn's real one.
type order struct {
	Request
	// parent is the turn that this one follows, or "".
	parent string
	// said is the message less the commands, and less the grants that were ignored because nobody typed them.
	said    slash.Message
	ignored []string
	// held is what commands have chosen for this turn and the later ones.
	held history.Held
}

// orderFor reads a request's commands. held is what the commands of earlier turns chose. That holds until a command,
// or a request's own mode or model, says otherwise.
func (s *setup) orderFor(req Request, parent string, held history.Held) order {
	o := order{Request: req, parent: parent, said: slash.Read(req.Message)}
	if req.Commands != nil {
		o.said = *req.Commands
	}
	if req.Mode != "" && req.Mode != held.Mode {
		held.Mode = ""
	}
	if req.Model != "" && req.Model != held.Model {
		held.Model = ""
	}
	o.Mode, o.Model = cmp.Or(req.Mode, held.Mode, s.modeFor(req)), cmp.Or(req.Model, held.Model)
	if !req.Typed {
		o.ignored = o.said.Grants(o.Mode, o.Model)
		o.said = o.said.Without(o.ignored...)
	}
	o.Mode, o.Model = cmp.Or(o.said.Mode, o.Mode), cmp.Or(o.said.Model, o.Model)
	o.held = holdAfter(held, o.said, req.Typed)
	return o
}

// holdAfter returns what holds for later turns after a message. Of the commands that nobody typed, only /plan
// does: any other may grant nothing now, and yet loosen a later turn.
func holdAfter(held history.Held, said slash.Message, typed bool) history.Held {
	switch {
	case typed:
		return history.Held{Mode: cmp.Or(said.Mode, held.Mode), Model: cmp.Or(said.Model, held.Model)}
	case said.Mode == agentproto.ModePlan || said.Mode != "" && held.Mode != "":
		held.Mode = said.Mode
	}
	return held
}

func info(code, message string) agentproto.Event {
	return agentproto.Event{Type: agentproto.EventNotice, Level: agentproto.LevelInfo, Code: code, Message: message}
}

func (t *turn) warnOfIgnored(grants []string) {
	if len(grants) > 0 {
		t.warn(agentproto.NoticeCommand, strings.Join(grants, " and ")+" had no effect: only a message that a person types in a chat "+
			"can loosen the mode or change the model. With agent-ls run, use --auto, --auto-edit or --model.")
	}
}

// describeChoices says what the commands of a message have set.
func describeChoices(said slash.Message, model string) (lines []string) {
	if command, found := slash.Find(slash.ModeName(said.Mode)); found {
		lines = append(lines, "The mode is now "+command.Name+": "+strings.ToLower(command.Description)+".")
	}
	if said.Model != "" {
		lines = append(lines, "The model is now "+model+".")
	} else if said.AsksForModel {
		lines = append(lines, "The model is "+model+". To choose another, write /model PROVIDER/NAME.")
	}
	return lines
}
