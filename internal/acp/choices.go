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

// defaultEffort stands in a menu for the effort "", which leaves it to the settings.
const defaultEffort = "default"

// describeModes lists the modes under the names of their commands. ACP has two such lists, which differ in their key.
func describeModes(key string) (described []object) {
	for _, mode := range agentproto.Modes() {
		command, _ := slash.Find(slash.ModeName(mode))
		described = append(described, object{key: mode, "name": command.Name, "description": command.Description})
	}
	return described
}

// options describes the client's menus.
func (c *conversation) options() []object {
	chosen := c.Choices()
	models, efforts := c.Offered()
	options := []object{menu("mode", "Mode", "mode", string(chosen.Mode), describeModes("value"))}
	if len(models) > 0 {
		options = append(options, menu("model", "Model", "model", chosen.Model, entries(models)))
	}
	if len(efforts) > 0 {
		offered := entries(append([]string{defaultEffort}, efforts...))
		options = append(options, menu("effort", "Reasoning effort", "thought_level", cmp.Or(chosen.Effort, defaultEffort), offered))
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

func (c *conversation) showChoice(before, after session.Choices) {
	if after.Mode != before.Mode {
		c.update("current_mode_update", object{"currentModeId": after.Mode})
	}
	c.showOptions()
}

// showCommands tells the client of the commands. Zed refuses to send any other.
func (c *conversation) showCommands() {
	var described []object
	for _, command := range c.Commands(c.project.session.Context()) {
		entry := object{"name": command.Name, "description": command.Description}
		if command.ArgumentHint != "" {
			entry["input"] = object{"hint": command.ArgumentHint}
		}
		described = append(described, entry)
	}
	c.update("available_commands_update", object{"availableCommands": described})
}

type optionParams struct{ SessionID, ConfigID, Value string }

func (s *server) setMode(ctx context.Context, params struct{ SessionID, ModeID string }) (any, error) {
	_, err := s.setOption(ctx, optionParams{params.SessionID, "mode", params.ModeID})
	return object{}, err
}

func (s *server) setOption(_ context.Context, params optionParams) (any, error) {
	c, err := s.find(params.SessionID)
	if err != nil {
		return nil, err
	}
	_, efforts := c.Offered()
	switch id, value := params.ConfigID, params.Value; {
	case id == "mode":
		err = c.SetMode(agentproto.Mode(value))
	case id == "model" && value != "":
		c.SetModel(value)
	case id == "effort" && value == defaultEffort:
		c.SetEffort("")
	case id == "effort" && slices.Contains(efforts, value):
		c.SetEffort(value)
	default:
		return nil, rpc.InvalidParams("%.40q cannot be set to %.80q; choose from the configOptions", id, value)
	}
	return object{"configOptions": c.options()}, explain(err)
}
