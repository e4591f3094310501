package background

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"agent-ls/internal/shell"
	"agent-ls/internal/shell/outputlog"
	"agent-ls/internal/shell/record"
)

// Journal keeps what one job changes. To undo, the job counts as a turn of its own.
type Journal interface {
	record.Store
	TurnID() string
	// Close records the job's changes, after which they can be undone.
	Close(record.Outcome) error
}

// Spec describes a job to start.
type Spec struct {
	// ConversationID is empty for a client's direct call.
	ConversationID string
	// Line is the command line, for showing. Dir, Network and Unsandboxed are as in shell.Command.
	Line, Dir            string
	Network, Unsandboxed bool
	Folders              []string
	// OutlivesUs leaves the job running when this process exits.
	OutlivesUs bool
	Journal    Journal
	// Recording is what Run records the command with, where it can.
	Recording *record.Running
	// Log is what Run gives the whole output to, and Redactor is for the part that Read returns.
	Log      *outputlog.Log
	Redactor outputlog.Redactor
	// Run runs the command with the console and the loopback, which may be nil, until it exits or ctx ends.
	Run func(ctx context.Context, console *shell.Console, loopback *shell.Loopback) (shell.Result, record.Outcome, error)
}

// ShellJob is a command in the background. It is safe for concurrent use.
type ShellJob struct {
	Spec
	ID      string
	Started time.Time

	console *shell.Console
	// life ends when the job is stopped or its command has ended. done is closed once ending is set.
	life   context.Context
	cancel context.CancelFunc
	done   chan struct{}
	ending Ending

	mu sync.Mutex // guards the rest, and Redactor
	// loopback is nil for a job on the machine's own network, and where unsharedErr says why there is none.
	loopback    *shell.Loopback
	unsharedErr error
	ports       []int
	forwards    forwards
	endWasRead  bool
}

// Ending says how a job ended.
type Ending struct {
	shell.Result
	record.Outcome
	WasStopped bool
	// Err says why the command could not be started.
	Err error
}

// String completes a sentence that starts with the job's id.
func (e *Ending) String() string {
	switch {
	case e.Err != nil:
		return "could not start: " + e.Err.Error()
	case e.WasStopped:
		return "was stopped"
	}
	return fmt.Sprint("ended with exit code ", e.ExitCode)
}

func newShellJob(id string, spec Spec) *ShellJob {
	spec.Line = spec.Redactor.Next(spec.Line) + spec.Redactor.Rest()
	job := &ShellJob{Spec: spec, ID: id, Started: time.Now(), console: shell.NewConsole(), done: make(chan struct{})}
	job.console.OutlivesUs = spec.OutlivesUs
	job.life, job.cancel = context.WithCancel(context.Background())
	return job
}

func (j *ShellJob) run(shared *loopbacks) {
	defer close(j.done)
	if !j.Network && !j.Unsandboxed {
		loopback, release, err := shared.joinOrMake(j.life, j.ConversationID, j.Folders)
		defer release()
		j.mu.Lock()
		j.loopback, j.unsharedErr = loopback, err
		j.mu.Unlock()
	}
	var result shell.Result
	var outcome record.Outcome
	var err error
	if p := panics.Try(func() { result, outcome, err = j.Run(j.life, j.console, j.loopback) }); p != nil {
		slog.Error("panic in a shell job", "value", p.Value, "stack", string(p.Stack))
		err = fmt.Errorf("a bug in agent-ls: %v", p.Value)
	}
	j.cancel()
	j.closeForwards()
	j.Log.Close()
	if errJournal := j.Journal.Close(outcome); errJournal != nil {
		outcome.Notes = append(outcome.Notes, "What the job changed cannot be undone, as the journal cannot be written: "+errJournal.Error())
	}
	j.ending = Ending{Result: result, Outcome: outcome, WasStopped: errors.Is(err, context.Canceled)}
	if !j.ending.WasStopped {
		j.ending.Err = err
	}
}

// Ending returns how the job ended, or nil while it runs.
func (j *ShellJob) Ending() *Ending {
	select {
	case <-j.done:
		return &j.ending
	default:
		return nil
	}
}

// IsRunning reports whether the job has yet to end.
func (j *ShellJob) IsRunning() bool { return j.Ending() == nil }

func (j *ShellJob) hasStarted() bool {
	select {
	case <-j.console.Started():
		return true
	default:
		return false
	}
}

// Stop ends the job and all that it started, and waits until its changes are journaled.
func (j *ShellJob) Stop() { stopAll([]*ShellJob{j}) }

// Send writes to the job's input.
func (j *ShellJob) Send(ctx context.Context, text string) error {
	if !j.hasStarted() || !j.IsRunning() {
		return errors.New("it is not running")
	}
	return j.console.Send(ctx, text)
}

// UnsharedErr says why the job has a loopback that no other command can reach. It is nil where all is well.
func (j *ShellJob) UnsharedErr() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.unsharedErr
}

// Ports looks up the ports on which the job listens.
func (j *ShellJob) Ports() (ports []int) {
	if j.hasStarted() && j.IsRunning() {
		ports = j.console.Ports()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ports = ports
	return ports
}

// KnownPorts returns what Ports last found. It does no I/O.
func (j *ShellJob) KnownPorts() []int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ports
}

// Await waits for something worth reading, for at most limit: the job ends, opens a port, or has new output and then
// stays quiet for a fifth of the limit.
func (j *ShellJob) Await(ctx context.Context, limit time.Duration) {
	const interval = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	known, unread, quietSince := j.KnownPorts(), j.console.Unread(), time.Now()
	isNew := func(port int) bool { return !slices.Contains(known, port) }
	for opened := false; ; {
		select {
		case <-j.done:
			return
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		if now := j.console.Unread(); now != unread {
			unread, quietSince = now, time.Now()
		}
		// A new port counts one round later, which lets the server print its address.
		if opened || unread > 0 && time.Since(quietSince) >= limit/5 {
			return
		}
		opened = slices.ContainsFunc(j.Ports(), isNew)
	}
}

// Read returns what the job has printed since the last Read, with no provider's key in it. If ending is not nil,
// that is the last of its output.
func (j *ShellJob) Read() (text string, truncated bool, ending *Ending) {
	j.mu.Lock()
	defer j.mu.Unlock()
	ending = j.Ending()
	text, truncated = j.console.Take()
	text = j.Redactor.Next(text)
	if ending != nil {
		text += j.Redactor.Rest()
		j.endWasRead = true
	}
	return text, truncated, ending
}

// SaveOutput writes all that the job has printed so far to a file, and returns its path.
func (j *ShellJob) SaveOutput() (path string, err error) {
	path, _, err = j.Log.Save()
	return path, err
}

// TakeUnreadEnding returns how the job ended, once, unless Read has returned that.
func (j *ShellJob) TakeUnreadEnding() *Ending {
	j.mu.Lock()
	defer j.mu.Unlock()
	ending := j.Ending()
	if ending == nil || j.endWasRead {
		return nil
	}
	j.endWasRead = true
	return ending
}
