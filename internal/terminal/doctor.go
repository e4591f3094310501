package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
)

// probeTimeout leaves a local server the time to load its model.
const probeTimeout = 5 * time.Minute

type verdict string

const (
	passed verdict = "ok"
	warned verdict = "warn"
	failed verdict = "FAIL"
)

// checkup prints a line for each check, and counts the failures.
type checkup struct {
	*session
	failures int
}

// Doctor checks the settings, the sandbox, the MCP servers, and a model: the default one, where
// model is empty.
func (c Client) Doctor(ctx context.Context, model string) error {
	return c.withServer(ctx, ignoreProblems, func(ctx context.Context, s *session) error {
		status, err := call[agentproto.Status](ctx, s, agentproto.MethodStatus, agentproto.StatusParams{})
		if err != nil {
			return err
		}
		s.print(bold, "agent-ls "+status.Version+" in "+oneLine(s.Dir))
		checks := &checkup{session: s}
		checks.settings(status.ProblemsByTopic)
		checks.sandbox(status.Sandbox)
		checks.languageServers(status)
		if err := checks.mcp(ctx); err != nil {
			return err
		}
		if err := checks.completion(ctx, status.CompletionModel); err != nil {
			return err
		}
		model = cmp.Or(model, status.Model)
		if model == "" {
			checks.report(failed, "model", status.ProblemsByTopic[agentproto.TopicModel]...)
		} else if err := checks.model(ctx, model); err != nil {
			return err
		}
		if checks.failures > 0 {
			return fmt.Errorf("%s failed.", count(checks.failures, "check"))
		}
		return nil
	})
}

// ignoreProblems is for a session that reports them from agent/status instead.
func ignoreProblems(s *session) { s.onProblem = func(string) {} }

func (c *checkup) report(result verdict, topic string, lines ...string) {
	look := green
	switch result {
	case warned:
		look = yellow
	case failed:
		look = red
		c.failures++
	}
	head := fmt.Sprintf("%-6s", result)
	label := fmt.Sprintf("%-11s", topic)
	body := strings.TrimLeft(indented(strings.Repeat(" ", len(head+label)), strings.Join(lines, "\n")), " ")
	c.write(c.stdout, true, c.stdout.paint(look, head)+c.stdout.paint(normal, label+body)+"\n")
}

// settings reports what is wrong with the folder and the settings.
func (c *checkup) settings(problems map[string][]string) {
	// A refused folder, such as the home folder, is no fault of the installation.
	if refused := problems[agentproto.TopicFolder]; len(refused) > 0 {
		c.report(warned, "folder", refused...)
	}
	if mistakes := problems[agentproto.TopicSettings]; len(mistakes) > 0 {
		c.report(failed, "settings", mistakes...)
	} else {
		c.report(passed, "settings", "No problems.")
	}
	if unusable := problems[agentproto.TopicFiles]; len(unusable) > 0 {
		c.report(warned, "files", unusable...)
	}
}

func (c *checkup) sandbox(sandbox agentproto.Sandbox) {
	if sandbox.Full {
		c.report(passed, "sandbox", append([]string{sandbox.Name + ", full. It leaves this open:"}, sandbox.Gaps...)...)
		return
	}
	lines := append([]string{sandbox.Name + ", not full, so every command counts as high risk."}, sandbox.Gaps...)
	if sandbox.Name == "landlock" {
		lines = append(lines, "For a full sandbox, install bubblewrap and allow user namespaces.")
	}
	c.report(warned, "sandbox", lines...)
}

// mcp starts the MCP servers, and reports their problems.
func (c *checkup) mcp(ctx context.Context) error {
	status, err := call[agentproto.Status](ctx, c.session, agentproto.MethodStatus, agentproto.StatusParams{CheckMCP: true})
	if err != nil {
		return err
	}
	if problems := status.ProblemsByTopic[agentproto.TopicMCP]; len(problems) > 0 {
		c.report(failed, "MCP", problems...)
		return nil
	}
	listed, err := call[agentproto.ListToolsResult](ctx, c.session, agentproto.MethodListTools, nil)
	if err != nil {
		return err
	}
	tools := slices.DeleteFunc(listed.Tools, func(t agentproto.Tool) bool { return !strings.HasPrefix(t.Name, "mcp_") })
	if len(tools) == 0 {
		c.report(passed, "MCP", "No server in your settings offers a tool.")
	} else {
		c.report(passed, "MCP", "Your servers offer "+count(len(tools), "tool")+".")
	}
	return nil
}

func (c *checkup) model(ctx context.Context, model string) error {
	c.note(dim, "Asking "+oneLine(model)+" to read a file...")
	limited, cancel := context.WithTimeoutCause(ctx, probeTimeout,
		fmt.Errorf("The model did not finish within %s. Check its server, or choose another model.", probeTimeout))
	defer cancel()
	outcome, err := c.probe(limited, model)
	if ctx.Err() != nil {
		return errCancelled
	}
	switch {
	case err != nil:
		c.report(failed, "model", model, err.Error())
		return nil
	case len(outcome.warnings) > 0:
		c.report(warned, "model", append([]string{model}, outcome.warnings...)...)
	default:
		c.report(passed, "model", model)
	}
	switch {
	case !outcome.read:
		// A server that lacks a flag for tools refuses the request, and its error names the flag.
		advice := "Choose a model that supports tools, or a larger one."
		if outcome.modelIsAtFault {
			advice = "Start with the warning above."
		}
		c.report(failed, "tool call", "The model answered, but did not read the file that it was asked to read.", advice)
	case !outcome.repeated:
		c.report(warned, "tool call", "The model read the file, but did not repeat what it holds. It may be too small for real work.")
	default:
		c.report(passed, "tool call", "The model read a file and repeated what it holds.")
	}
	return nil
}

type probeOutcome struct {
	read, repeated bool
	// modelIsAtFault says that a warning is about the model or its server, such as a template that knows no tools.
	modelIsAtFault bool
	warnings       []string
}

// probe has the model read a code that it cannot guess. The turn's workspace and its stored
// conversation are both in a temporary folder.
func (c Client) probe(ctx context.Context, model string) (outcome probeOutcome, err error) {
	temporary, err := os.MkdirTemp("", "agent-ls-doctor-")
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()
	c.Dir, c.OpenKeyboard = filepath.Join(temporary, "workspace"), nil
	const stateVariable = "XDG_STATE_HOME="
	c.Environ = slices.DeleteFunc(slices.Clone(c.Environ), func(v string) bool { return strings.HasPrefix(v, stateVariable) })
	c.Environ = append(c.Environ, stateVariable+filepath.Join(temporary, "state"))
	code := rand.Text()[:8]
	if err := errors.Join(os.Mkdir(c.Dir, 0o700), os.WriteFile(filepath.Join(c.Dir, "check.txt"), []byte(code+"\n"), 0o600)); err != nil {
		return outcome, err
	}
	watch := func(s *session) {
		ignoreProblems(s)
		s.onEvent = func(raw json.RawMessage) {
			var event agentproto.Event
			if json.Unmarshal(raw, &event) != nil {
				return
			}
			outcome.read = outcome.read || event.Result != nil && strings.Contains(event.Result.Content, code)
			outcome.modelIsAtFault = outcome.modelIsAtFault || event.Code == agentproto.NoticeModel
			// The MCP servers have a check of their own.
			if event.Level == agentproto.LevelWarning && event.Code != agentproto.NoticeMCP {
				outcome.warnings = append(outcome.warnings, event.Message)
			}
		}
	}
	var result agentproto.ChatResult
	err = c.withServer(ctx, watch, func(ctx context.Context, s *session) (err error) {
		result, err = call[agentproto.ChatResult](ctx, s, agentproto.MethodChat, agentproto.ChatParams{
			Message: "Read the file check.txt with the file_read tool, then answer with only the code that it holds.",
			Model:   model, Mode: agentproto.ModePlan, StreamToken: json.RawMessage(streamToken),
		})
		return err
	})
	outcome.repeated = strings.Contains(result.Text, code)
	return outcome, err
}
