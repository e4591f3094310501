package agent

import "agent-ls/internal/complete"

// CompletionSetup lends the providers and the deny rules to inline completion, which runs beside the turns.
func (a *Agent) CompletionSetup() complete.Setup {
	current := a.refreshed()
	return complete.Setup{Settings: current.settings.Completion, Broken: current.settings.Broken, Catalog: current.catalog, Deny: current.deny}
}
