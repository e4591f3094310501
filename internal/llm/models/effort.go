package models

import (
	"cmp"
	"slices"
	"strings"

	"agent-ls/internal/config"
	"agent-ls/internal/llm/openaichat"
	"agent-ls/internal/llm/specs"
)

// Efforts lists the reasoning efforts that a model is known to take, lowest first. It does no I/O.
// Setting reasoning_effort says that a model takes the usual three, and that one.
func (c *Catalog) Efforts(id string) []string {
	providerName, name, _ := strings.Cut(id, "/")
	p, err := c.locate(providerName)
	if err != nil {
		return nil
	}
	var spec specs.Spec
	if !presetNamed(p.Name).selfHosted {
		spec = specs.Find(cmp.Or(p.cloud, presetAt(p.URL.Hostname()).name, p.Name), name)
	}
	p, name = p.route(name)
	efforts := []string{"low", "medium", "high"}
	reasons := spec.Window > 0 && !spec.NoReasoning
	configured := c.limits(providerName, id).ReasoningEffort
	switch {
	case p.api == config.APIAnthropic && spec.Adaptive:
		efforts = append(efforts, "max")
	case p.api == config.APIResponses && reasons && specs.TakesExtraHighEffort(name):
		efforts = append(efforts, "xhigh")
	case p.api == config.APIResponses && reasons && !strings.Contains(name, "-pro") && !strings.Contains(name, "-chat"):
	case p.api == config.APIChat && reasons && (p.dialect == openaichat.Gemini || p.dialect == openaichat.OpenRouter):
	case strings.Contains(name, "gpt-oss"), configured != "":
	default:
		return nil
	}
	switch {
	case configured == "" || slices.Contains(efforts, configured):
		return efforts
	case configured == "none" || configured == "minimal":
		return slices.Insert(efforts, 0, configured)
	}
	return append(efforts, configured)
}
