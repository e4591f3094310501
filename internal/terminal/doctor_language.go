package terminal

import (
	"strings"

	"agent-ls/internal/agentproto"
)

// languageServers lists the servers that were found. It starts none, as one may run the repository's code.
func (c *checkup) languageServers(status agentproto.Status) {
	const topic = "languages"
	if problems := status.ProblemsByTopic[agentproto.TopicLanguage]; len(problems) > 0 {
		c.report(failed, topic, problems...)
	}
	if len(status.LanguageServers) == 0 {
		c.report(warned, topic, "No language server is installed and turned on, so only an editor's plugin can check edits.",
			"Install your language's, such as gopls, rust-analyzer, pyright, typescript-language-server or clangd.")
		return
	}
	var lines []string
	for _, server := range status.LanguageServers {
		line := server.Name + " for " + strings.Join(server.Extensions, " ") + ": " + server.Path
		if server.InWorkspace {
			line += " (the repository's own)"
		}
		lines = append(lines, oneLine(line))
	}
	if !status.Sandbox.Full {
		lines = append(lines, "The sandbox is not full, so you are asked before one starts.")
	}
	c.report(passed, topic, lines...)
}
