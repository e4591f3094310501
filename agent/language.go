package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/config"
	"agent-ls/internal/json"
	"agent-ls/internal/language"
	"agent-ls/internal/policy"
	"agent-ls/internal/shell"
	"agent-ls/tools"
)

// ownServers are the language servers that the agent starts itself.
type ownServers struct {
	language.Pool
	// answers holds, by policy.Allowance, whether the user allowed a server. Each is asked about once in this process.
	answers sync.Map
}

// findServers looks for the language servers, on the PATH that commands get.
func (a *Agent) findServers(current *setup) []language.Program {
	if a.opts.Getenv(language.SwitchVariable) == "off" {
		return nil
	}
	return language.Find(current.settings.LanguageServers, shell.WithLoginPath(a.environWithoutKeys(current.catalog)), a.ws.Folders())
}

// languageOffer is enough to tell whether the code tools are available. It can start no server.
func (a *Agent) languageOffer(current *setup) language.Combined {
	programs := sync.OnceValue(func() []language.Program { return a.findServers(current) })
	return language.Combined{Editor: a.opts.Language, Own: &language.Host{Workspace: a.ws, Programs: programs}}
}

// languageFor gives a call the language servers, under the rules that its env holds.
func (r *runner) languageFor(env tools.Env, deny []policy.Rule) language.Combined {
	servers, _ := r.env.Language.(language.Combined)
	host := *servers.Own
	host.Pool, host.MayRead, host.Permit = &r.agent.languageServers.Pool, env.MayQuote, r.permitServer
	host.Sandbox = func(ctx context.Context) (shell.Command, error) { return r.serverSandbox(ctx, &env) }
	var rules []string
	for _, rule := range deny {
		rules = append(rules, rule.Text)
	}
	slices.Sort(rules)
	host.Limits = fmt.Sprint(slices.Compact(rules), r.agent.ws.SecretGlobs(), r.setup.settings.Shell.Readable)
	servers.Own = &host
	return servers
}

// serverSandbox returns the limits of a language server. It starts unasked and may run the repository's build scripts,
// so it gets a cache for this workspace alone, and cannot write those that the user's other projects build from.
func (r *runner) serverSandbox(ctx context.Context, env *tools.Env) (shell.Command, error) {
	cache := config.CacheDir(r.agent.opts.Getenv)
	if cache == "" {
		return shell.Command{}, errors.New("there is no folder for its cache; set HOME or XDG_CACHE_HOME")
	}
	cache = filepath.Join(cache, "language-servers", filepath.Base(r.setup.dir))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return shell.Command{}, err
	}
	command := shell.Command{Unsandboxed: r.agent.ws.Unconfined(), AddEnv: []string{
		"XDG_CACHE_HOME=" + cache, "GOPLSCACHE=" + filepath.Join(cache, "gopls"), "GOCACHE=" + filepath.Join(cache, "go-build"),
		"CARGO_TARGET_DIR=" + filepath.Join(cache, "cargo"),
		// These hold also where no sandbox cuts off the network. The last keeps gopls from starting a process to upload telemetry.
		"GOPROXY=off", "CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0", "GO_TELEMETRY_CHILD=2",
	}}
	var err error
	command.Policy, err = tools.ReadingPolicy(ctx, env)
	command.Policy.OnlyWritable = cache
	return command, err
}

// permitServer returns why a language server may not start, or nil. It asks where the sandbox cannot answer for it.
func (r *runner) permitServer(ctx context.Context, p language.Program) error {
	sandbox := tools.Sandbox(r.agent.ws)
	switch {
	case r.agent.current().settings.Broken != "":
		return errors.New("the settings have a mistake")
	case r.noCommands:
		return errors.New("this turn may run no command")
	case sandbox.Full || r.agent.ws.Unconfined():
		return nil
	case r.mode() == agentproto.ModePlan:
		return errors.New("this machine's sandbox could not hold it to plan mode")
	}
	r.askingAboutServer.Lock()
	defer r.askingAboutServer.Unlock()
	allowance, answers := policy.ForLanguageServer(p.Line()), &r.agent.languageServers.answers
	if slices.Contains(r.allowances(), allowance) {
		return nil
	}
	allowed, wasAsked := answers.Load(allowance)
	if !wasAsked {
		question := serverQuestion(r.ref.Conversation, p, allowance, sandbox)
		r.notify(ctx, question)
		answer, err := r.ask(ctx, question)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		isValid := err == nil && slices.Contains(question.Decisions, answer.Decision)
		if isValid && answer.Decision == agentproto.AllowAlways {
			r.grant([]policy.Allowance{allowance}, true)
			return nil
		}
		allowed = isValid && answer.Decision == agentproto.Allow
		answers.Store(allowance, allowed)
	}
	if allowed != true {
		return errors.New("the user has not allowed it")
	}
	return nil
}

func serverQuestion(conversationID string, p language.Program, allowance policy.Allowance, sandbox shell.Sandbox) agentproto.Question {
	detail := []string{"A language server can run the repository's code, and this machine has no sandbox."}
	if sandbox.Name != shell.None {
		detail[0] = "A language server can run the repository's code, and the sandbox (" + sandbox.Name + ") is partial on this machine."
	}
	decisions := []agentproto.Decision{agentproto.Deny, agentproto.Allow}
	if p.InWorkspace {
		// No answer may last, as the next checkout could put another program under the same name.
		detail = append(detail, "This program is itself part of the repository.")
	} else {
		decisions = append(decisions, agentproto.AllowAlways)
	}
	return agentproto.Question{
		ConversationID: conversationID, CallID: "server-" + allowance.ID(), Tool: allowance.Tool, Arguments: json.RawMessage("{}"),
		Summary: "Start the language server " + p.Name(), Command: p.Line(), Risk: allowance.Risk, Kind: agentproto.KindExecute,
		Detail:    strings.Join(append(detail, "Your answer lasts until agent-ls exits. If you deny it, the turn goes on without it."), "\n"),
		Decisions: decisions, NeedsPerson: p.InWorkspace,
	}
}

// describeServers adds the language servers to a status. It starts none.
func (a *Agent) describeServers(current *setup, status *agentproto.Status) {
	programs := a.findServers(current)
	for _, p := range language.InUse(programs) {
		status.LanguageServers = append(status.LanguageServers,
			agentproto.LanguageServer{Name: p.Name(), Path: p.Path, Extensions: p.Extensions(), InWorkspace: p.InWorkspace})
	}
	status.AddProblems(agentproto.TopicLanguage, language.Problems(current.settings.LanguageServers)...)
	for _, p := range programs {
		if p.Configured && p.Path == "" {
			status.AddProblems(agentproto.TopicLanguage, "The program in language_servers."+p.Name()+".command was not found. Install it, or give its path.")
		}
	}
}
