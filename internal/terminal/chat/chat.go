// Package chat is agent-ls chat, a conversation in the terminal. It is a client of the server, and decides nothing.
//
// The screen has two parts. What is finished is printed once, and is then the terminal's own scrollback (scrollback.go).
// Below it, Bubble Tea redraws a frame with what still changes: the running calls, a question, the input and the
// status (frame.go). All state is in app, and changes only in its Update. Start at Run, and then read keys.go and turn.go.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/terminal"
	"agent-ls/internal/terminal/paint"
)

// Options are the arguments of agent-ls chat.
type Options struct {
	// Message is sent at once, if there is one.
	Message string
	Model   string
	Mode    agentproto.Mode
	// Continue takes up the folder's newest conversation.
	Continue bool
}

// app is the whole state of the screen.
type app struct {
	paint.Brush
	ctx     context.Context
	server  *terminal.Connection
	options Options
	// commands are what the message that is being handled has asked Bubble Tea to do.
	commands []tea.Cmd

	width, height int
	scrollback    scrollback
	transcript    transcript
	// ready is set once the server's status is known. Until then, messages wait in queued.
	ready, leaving, unfocused bool
	// hint takes the place of the status line until the next key.
	hint            string
	warnedOfLeaving bool
	lastKeyAt       time.Time

	input       input
	history     history
	suggestions suggestions
	// dialog has the keyboard while it is open. Otherwise the first of the questions may have it.
	dialog    *dialog
	questions []*question

	conversationID string
	model          string
	mode           agentproto.Mode
	usage          agentproto.Usage
	turn           *turn
	// queued are messages that no turn has taken yet.
	queued []message
	// conflictedTurn is the turn that the last undo or redo left conflicts in, by that verb. Forcing it means that turn.
	conflictedTurn map[string]string
	// changedTurn is the last turn that changed files, by its conversation's id.
	changedTurn map[string]string

	serverCommands []agentproto.Command
	jobs           []agentproto.ShellJob
	watchingJobs   bool
	shownProblems  map[string]bool
	// addedProviders are the settings of those that were set up here, by name.
	addedProviders map[string]map[string]string
}

// action is a message that changes the app. Other goroutines send one instead of touching the state.
type action func()

// Run holds a conversation until the user leaves or ctx ends.
func Run(ctx context.Context, client terminal.Client, options Options) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
		return errors.New(`chat needs a terminal that can move its cursor, for both input and output. Without one, use: agent-ls run "..."`)
	}
	a := &app{options: options, model: options.Model, mode: options.Mode}
	a.shownProblems, a.addedProviders = map[string]bool{}, map[string]map[string]string{}
	// Colours are left out by the brush. Bubble Tea's own detection would start a program.
	program := tea.NewProgram(a, tea.WithoutSignalHandler(), tea.WithColorProfile(colorprofile.ANSI))
	return client.Connect(ctx, listener{a, program}, func(connected context.Context, server *terminal.Connection) error {
		a.ctx, a.server, a.Coloured = connected, server, server.Coloured()
		a.transcript.answer.Brush = a.Brush
		width, height, _ := term.GetSize(int(os.Stdout.Fd())) // Bubble Tea reports the same error.
		a.resize(cmp.Or(width, 80), cmp.Or(height, 24))
		a.print(a.Paint(paint.Bold, "agent-ls") + a.Row(paint.Dim, " in "+shortPath(server.Dir())))
		defer context.AfterFunc(connected, func() { program.Send(action(a.leave)) })()
		_, err := program.Run()
		if err == nil && ctx.Err() == nil {
			return context.Cause(connected)
		}
		return err
	})
}

// listener passes what the server sends to the app.
type listener struct {
	app     *app
	program *tea.Program
}

func (l listener) Event(event agentproto.Event) {
	l.program.Send(action(func() { l.app.follow(event) }))
}

func (l listener) Problem(message string) {
	l.program.Send(action(func() { l.app.warnOnce(message) }))
}

func (l listener) Question(ctx context.Context, asked agentproto.Question) (agentproto.Answer, error) {
	q := &question{Question: asked, answer: make(chan agentproto.Answer, 1)}
	l.program.Send(action(func() { l.app.addQuestion(q) }))
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		l.program.Send(action(func() { l.app.removeQuestion(q) }))
		return agentproto.Answer{}, ctx.Err()
	}
}

func (a *app) Init() tea.Cmd { return func() tea.Msg { return action(a.start) } }

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case action:
		msg()
	case tea.WindowSizeMsg:
		a.resize(msg.Width, msg.Height)
	case tea.KeyPressMsg:
		a.press(msg)
	case tea.PasteMsg:
		a.paste(msg.Content)
	case tea.FocusMsg:
		a.unfocused = false
	case tea.BlurMsg:
		a.unfocused = true
	}
	a.flush()
	commands := a.commands
	a.commands = nil
	return a, tea.Batch(commands...)
}

func (a *app) do(command tea.Cmd) { a.commands = append(a.commands, command) }

func (a *app) after(delay time.Duration, then action) {
	a.do(tea.Tick(delay, func(time.Time) tea.Msg { return then }))
}

// attempt sends a request without holding up the screen, and passes on its outcome.
func attempt[T any](a *app, method string, params any, then func(T, error)) {
	a.do(func() tea.Msg {
		result, err := terminal.Call[T](a.ctx, a.server, method, params)
		return action(func() { then(result, err) })
	})
}

// request is attempt for a caller that needs only a success. An error is shown.
func request[T any](a *app, method string, params any, then func(T)) {
	attempt(a, method, params, func(result T, err error) {
		if err == nil {
			then(result)
		} else if !a.leaving {
			a.say(paint.Red, err.Error())
		}
	})
}

func (a *app) start() {
	if a.options.Message != "" {
		a.queued = append(a.queued, message{text: a.options.Message})
	}
	a.loadCommands()
	a.loadHistory(a.loadStatus)
}

func (a *app) loadStatus() {
	attempt(a, agentproto.MethodStatus, agentproto.StatusParams{}, func(status agentproto.Status, err error) {
		if err != nil {
			a.say(paint.Red, err.Error())
		}
		a.model, a.mode = cmp.Or(a.model, status.Model), cmp.Or(a.mode, status.Mode)
		for _, problem := range status.Problems {
			if a.options.Model == "" || status.Model != "" {
				a.warnOnce(problem)
			}
		}
		begin := func() {
			a.ready = true
			if a.model == "" {
				a.setUp()
			} else {
				a.sendQueued()
			}
		}
		if a.options.Continue {
			a.resumeNewest(begin)
		} else {
			begin()
		}
	})
}

func (a *app) warnOnce(problem string) {
	if !a.shownProblems[problem] {
		a.shownProblems[problem] = true
		a.say(paint.Yellow, problem)
	}
}

// callBack rings the bell if the user is in another window.
func (a *app) callBack() {
	if a.unfocused {
		a.do(tea.Raw("\a"))
	}
}

// leave ends the program once all is printed. The server then stops what still runs, and stores the turn.
func (a *app) leave() {
	if a.leaving {
		return
	}
	a.endStep()
	if !a.input.isEmpty() {
		a.say(paint.Dim, "Not sent: "+a.input.text())
	}
	if running := a.runningJobs(); running > 0 {
		a.say(paint.Dim, fmt.Sprintf("Stopping %s.", count(running, "job")))
	}
	if a.conversationID != "" {
		a.say(paint.Dim, "To go on: agent-ls chat --continue")
	}
	a.leaving = true
}
