package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/llm"
	"agent-ls/internal/mcp"
	"agent-ls/internal/prompt"
	"agent-ls/internal/prompt/review"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/store/history"
	"agent-ls/internal/text"
)

// reasonCommand is the reason of an Error for a command file or an MCP prompt that cannot be used.
const reasonCommand = "command"

// Commands lists what a message can begin with. It starts the MCP servers, for their prompts.
func (a *Agent) Commands(ctx context.Context) []agentproto.Command {
	current, release := a.hold()
	defer release()
	commands := builtInAndFileCommands(a.finder().Library())
	for _, p := range current.mcp.Prompts(ctx) {
		if !slices.ContainsFunc(commands, func(c agentproto.Command) bool { return strings.EqualFold(c.Name, p.Name) }) {
			commands = append(commands, agentproto.Command{Name: p.Name, Description: p.Description, ArgumentHint: p.Usage(), Source: agentproto.SourceMCP})
		}
	}
	return commands
}

func builtInAndFileCommands(library prompt.Library) (commands []agentproto.Command) {
	for _, c := range slash.BuiltIn {
		commands = append(commands, agentproto.Command{
			Name: c.Name, Description: c.Description, ArgumentHint: c.ArgumentHint, Source: agentproto.SourceBuiltIn,
		})
	}
	for _, entry := range library.Commands() {
		source := agentproto.SourceCommand
		if entry.IsSkill {
			source = agentproto.SourceSkill
		}
		commands = append(commands, agentproto.Command{Name: entry.Name, Description: entry.Description, ArgumentHint: entry.ArgumentHint, Source: source})
	}
	return commands
}

// expansion is what a message stands for. One that is no command stands for itself.
type expansion struct {
	// said is the user's own words, and forModel what the model gets for them.
	said, forModel string
	// mentions is the text whose @ mentions are attached.
	mentions    string
	attachments []Attachment
	// skillFile is the real path of the skill that forModel holds, if any.
	skillFile string
	isReview  bool
	// answer, if set, gives the answer, and no model is asked.
	answer func() string
	// warning is for a message that looks like a misspelt command.
	warning string
}

// expand turns /NAME words into its message. What it reads from a file or a server is never searched for commands.
func (t *turn) expand(ctx context.Context, said string) (expansion, error) {
	e := expansion{said: said, forModel: said, mentions: said}
	name, words := slash.Invocation(said)
	switch strings.ToLower(name) {
	case "":
		return e, nil
	case slash.Context:
		e.answer = t.describeContext
	case slash.Init:
		e.forModel = prompt.Init(words)
	case slash.Review:
		source := review.Source{Workspace: t.agent.ws, MayQuote: t.agent.MayQuote, Environ: t.env.Shell.Environ()}
		// The diff leaves some of a message's room to its notes on the files that did not fit.
		prepared := source.Prepare(ctx, words, t.stepRoom()*3/4)
		e.forModel, e.isReview = prepared.Message, true
		if prepared.Message == "" {
			e.answer = func() string { return prepared.Subject }
		} else if prepared.Diff != "" {
			e.attachments = []Attachment{{Label: prepared.Subject, Text: prepared.Diff}}
		}
	default:
		if err := t.expandOwn(ctx, &e, name, words); err != nil && ctx.Err() == nil {
			return e, failure(reasonCommand, "", "%s", t.setup.catalog.Redact(err.Error()))
		}
	}
	return e, ctx.Err()
}

// expandOwn looks for a command file, a skill or an MCP prompt. With none of that name, the message stays plain text.
func (t *turn) expandOwn(ctx context.Context, e *expansion, name, words string) (err error) {
	library := t.agent.finder().Library()
	if entry, found := library.Find(name); found {
		if entry.Problem != "" {
			return errors.New(entry.Problem)
		}
		e.forModel, err = entry.Expand(words)
		if entry.IsSkill {
			e.skillFile = entry.Real
		} else {
			e.mentions = e.forModel
		}
		return err
	}
	result, err := t.setup.mcp.ExpandPrompt(ctx, name, words)
	if errors.Is(err, mcp.ErrNoPrompt) {
		e.warning = suggestCommand(name, builtInAndFileCommands(library))
		return nil
	}
	e.forModel = result.Text
	for _, image := range result.Images {
		e.attachments = append(e.attachments, Attachment{Image: image})
	}
	return err
}

// readFindings takes a review's findings from the last step that has any. A hook or a steering message may have made the model go on.
func (t *turn) readFindings() {
	for _, said := range slices.Backward(t.stepTexts) {
		t.findings = review.Findings(t.agent.ws, said)
		if len(t.findings) > 0 {
			return
		}
	}
}

// pointToNamesake says how to run a file such as review.md, whose author would otherwise take the built-in command for it.
func (t *turn) pointToNamesake(message string) {
	name, _ := slash.Invocation(message)
	builtIn, found := slash.Find(name)
	if !found {
		return
	}
	if entry, found := t.agent.finder().Library().Namesake(builtIn.Name); found {
		t.show(info(agentproto.NoticeCommand, fmt.Sprintf("/%s is built in. To run %s, write /%s.", builtIn.Name, text.Printable(entry.File), entry.Name)))
	}
}

// terminalCommands are those that `agent-ls chat` acts on itself, each with what does the same elsewhere.
var terminalCommands = map[string]string{
	"undo":   "Use the editor's Undo the last turn, or run: agent-ls undo",
	"redo":   "Use the editor's Redo, or run: agent-ls redo",
	"diff":   "To list the last turn's files, run: agent-ls undo --dry-run",
	"new":    "Use the editor's New chat.",
	"clear":  "Use the editor's New chat.",
	"resume": "Open the earlier chat in the editor, or use: agent-ls run --continue",
	"jobs":   "The editor's code actions list the jobs.",
}

func suggestCommand(name string, commands []agentproto.Command) string {
	if instead, found := terminalCommands[strings.ToLower(name)]; found {
		return fmt.Sprintf("/%s works only alone in agent-ls chat, so the message went to the model as text. %s", name, instead)
	}
	const shortest, longest = 3, 64
	if len(name) < shortest || len(name) > longest {
		return ""
	}
	for _, command := range commands {
		if text.Typos(strings.ToLower(name), strings.ToLower(command.Name)) <= 1 {
			return fmt.Sprintf("There is no command /%s, so the message went to the model as text. Did you mean /%s?", text.Printable(name), command.Name)
		}
	}
	return ""
}

// composeExpanded is compose for a message that may be a command.
func (t *turn) composeExpanded(ctx context.Context, notes []string, attachments []Attachment, e expansion) history.Record {
	if e.warning != "" {
		t.warn(agentproto.NoticeCommand, e.warning)
	}
	record := t.compose(ctx, notes, attachments, e.forModel)
	record.Said = t.setup.catalog.Redact(e.said)
	if e.skillFile != "" {
		// With an entry here, the skill counts as used when the conversation is compacted.
		record.Seen[e.skillFile] = t.known.Seen[e.skillFile]
	} else if e.forModel != e.said {
		record.Expanded = t.setup.catalog.Redact(e.forModel)
	}
	return record
}

// answerLocally is a turn that the model does not see: one that only sets the mode or the model, compacts, or looks something up.
func (t *turn) answerLocally(ctx context.Context, o order, e expansion) error {
	lines := describeChoices(o.said, t.model.ID)
	if o.said.Compact || e.answer != nil && !e.isReview {
		t.offerTools(t.setup.mcp.Tools(ctx))
		t.ensureSystemPrompt()
	}
	if o.said.Compact {
		switch err := t.compact(ctx); {
		case errors.Is(err, errNothingToCompact):
			lines = append(lines, "There is nothing to compact yet.")
		case err != nil:
			return err
		default:
			t.showUsage(llm.Usage{})
			lines = append(lines, fmt.Sprintf("The conversation now takes about %d tokens.", t.estimate()))
		}
	}
	if e.answer != nil {
		lines = append(lines, e.answer())
	}
	if slices.ContainsFunc(o.Attachments, func(a Attachment) bool { return !a.Implicit }) {
		lines = append(lines, "Nothing that was attached has been sent.")
	}
	if answer := t.setup.catalog.Redact(strings.Join(lines, "\n\n")); answer != "" {
		t.stepTexts = []string{answer}
		t.show(agentproto.Event{Type: agentproto.EventText, Text: answer})
	}
	return nil
}
