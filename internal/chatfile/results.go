package chatfile

import (
	"cmp"
	"errors"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/text"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/workspace"
)

// keptResults is how many result files of one kind stay in resultsDir.
const keptResults = 10

// ShowQuestion opens the whole of a question, with its diff or its arguments, as a document.
func (c *Chats) ShowQuestion(question agentproto.Question) error {
	content := describeQuestion(question)
	if diff := Diff(question.Changes); diff != "" {
		content += markdown.Quote("diff", diff)
	} else if question.Command == "" {
		content += markdown.Quote("json", string(question.Arguments))
	}
	return c.showResult("question", ".md", content)
}

// RunTool calls a tool in the background, and shows its result: a short one as a message, any other as a document.
// The returned channel gets the result too, unless the call is cancelled.
func (c *Chats) RunTool(name, arguments string) <-chan agentproto.ToolResult {
	done := make(chan agentproto.ToolResult, 1)
	c.session.GoAndReport(func() error {
		job := c.session.StartJob(c.session.Context(), nil)
		job.Progress.Report(name)
		result, err := c.session.CallTool(job.Context(), name, arguments)
		job.End()
		if err != nil {
			return err
		}
		done <- result
		_, isCommand := result.Data["exitCode"]
		switch {
		case !result.OK:
			return errors.New(result.Message)
		case result.Content == "" || len(result.Changes) > 0 && !isCommand:
			c.session.Tell(session.LevelInfo, cmp.Or(result.Content, result.Message))
			return nil
		}
		return c.showResult(name, ".txt", result.Message+"\n\n"+strings.TrimSuffix(result.Content, "\n")+"\n")
	})
	return done
}

// showResult gives each result a file of its own, as an earlier one may still be open. It removes the oldest.
func (c *Chats) showResult(title, extension, content string) error {
	suffix := ".result" + extension
	p, err := c.createOwnFile(resultsDir, title, suffix, text.Printable(content))
	if err != nil {
		return err
	}
	files := c.ownFiles(resultsDir, suffix)
	for _, old := range files[min(len(files), keptResults):] {
		if node, err := c.ws.Stat(old); err == nil && !node.InBuffer {
			_, _ = c.ws.Apply(c.session.Context(), []workspace.Change{{Path: old, Before: node}}, workspace.ApplyOptions{})
		}
	}
	c.showFile(c.ws.URI(p.Real), nil)
	return nil
}
