package acp

import (
	"cmp"
	"context"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/rpc"
	"agent-ls/internal/session"
)

// choices are what the client's menus show, and what the next turn asks for. model is "" while none is set up.
type choices struct {
	mode          agentproto.Mode
	model, effort string
}

// defaultEffort stands in a menu for the effort "", which leaves it to the settings.
const defaultEffort = "default"

// choicesAfter returns those with which a stored conversation goes on. A looser mode comes back only if it was typed.
func choicesAfter(s *session.Session, events []agentproto.Event) choices {
	for _, event := range slices.Backward(events) {
		if event.Type != agentproto.EventStart {
			continue
		}
		start, _ := s.TurnStart(event.ConversationID, event.TurnID)
		if start.Mode == agentproto.ModePlan {
			start.Held.Mode = start.Mode
		}
		return choices{mode: start.Held.Mode, model: event.Model, effort: event.Effort}
	}
	return choices{}
}

func (p *project) listModels() {
	models := p.session.Models(p.session.Context()).Models
	p.mu.Lock()
	defer p.mu.Unlock()
	p.models = models
}

func (p *project) knownModels() []agentproto.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.models
}

func (p *project) effortsOf(id string) []string {
	for _, model := range p.knownModels() {
		if model.ID == id {
			return model.Efforts
		}
	}
	return nil
}

// describeModes lists the modes under the names of their commands. ACP has two such lists, which differ in their key.
func describeModes(key string) (described []object) {
	for _, mode := range agentproto.Modes() {
		command, _ := slash.Find(slash.ModeName(mode))
		described = append(described, object{key: mode, "name": command.Name, "description": command.Description})
	}
	return described
}

// modes is for clients that know no configuration options.
func modes(current agentproto.Mode) object {
	return object{"currentModeId": current, "availableModes": describeModes("id")}
}

func (c *conversation) choices() choices {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.chosen
}

// options describes the client's menus.
func (c *conversation) options() []object {
	chosen := c.choices()
	options := []object{menu("mode", "Mode", "mode", string(chosen.mode), describeModes("value"))}
	var models []string
	for _, model := range c.project.knownModels() {
		models = append(models, model.ID)
	}
	if chosen.model != "" && !slices.Contains(models, chosen.model) {
		models = slices.Insert(models, 0, chosen.model)
	}
	if len(models) > 0 {
		options = append(options, menu("model", "Model", "model", chosen.model, entries(models)))
	}
	if efforts := c.project.effortsOf(chosen.model); len(efforts) > 0 {
		offered := entries(append([]string{defaultEffort}, efforts...))
		options = append(options, menu("effort", "Reasoning effort", "thought_level", cmp.Or(chosen.effort, defaultEffort), offered))
	}
	return options
}

func menu(id, name, category, current string, entries []object) object {
	return object{"id": id, "name": name, "category": category, "type": "select", "currentValue": current, "options": entries}
}

func entries(values []string) (described []object) {
	for _, value := range values {
		described = append(described, object{"value": value, "name": value})
	}
	return described
}

func (c *conversation) showOptions() {
	c.update("config_option_update", object{"configOptions": c.options()})
}

// choose changes the choices, and tells the client if that made a difference. It returns the new ones.
func (c *conversation) choose(change func(*choices)) choices {
	c.mu.Lock()
	before := c.chosen
	change(&c.chosen)
	if c.chosen.model != before.model && !slices.Contains(c.project.effortsOf(c.chosen.model), c.chosen.effort) {
		c.chosen.effort = ""
	}
	after := c.chosen
	c.mu.Unlock()
	if after.mode != before.mode {
		c.update("current_mode_update", object{"currentModeId": after.mode})
	}
	if after != before {
		c.showOptions()
	}
	return after
}

type optionParams struct{ SessionID, ConfigID, Value string }

func (s *server) setMode(ctx context.Context, params struct{ SessionID, ModeID string }) (any, error) {
	_, err := s.setOption(ctx, optionParams{params.SessionID, "mode", params.ModeID})
	return object{}, err
}

// setOption takes any model, as a provider may serve more than it lists. The next turn reports a wrong one.
func (s *server) setOption(_ context.Context, params optionParams) (any, error) {
	c, err := s.find(params.SessionID)
	if err != nil {
		return nil, err
	}
	switch id, value := params.ConfigID, params.Value; {
	case id == "mode" && slices.Contains(agentproto.Modes(), agentproto.Mode(value)):
		c.choose(func(chosen *choices) { chosen.mode = agentproto.Mode(value) })
		_, err = c.project.session.SetMode(c.id, agentproto.Mode(value))
	case id == "model" && value != "":
		c.choose(func(chosen *choices) { chosen.model = value })
	case id == "effort" && value == defaultEffort:
		c.choose(func(chosen *choices) { chosen.effort = "" })
	case id == "effort" && slices.Contains(c.project.effortsOf(c.choices().model), value):
		c.choose(func(chosen *choices) { chosen.effort = value })
	default:
		return nil, rpc.InvalidParams("%.40q cannot be set to %.80q; choose from the configOptions", id, value)
	}
	return object{"configOptions": c.options()}, err
}
