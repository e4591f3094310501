package shell

import (
	"context"
	"errors"
	"os"
	"slices"

	"agent-ls/internal/shell/process"
)

// A Console lets other goroutines read from and write to a command while Run waits for it. Such a command has no
// timeout. It is safe for concurrent use.
type Console struct {
	// OutlivesUs leaves the command running when this process exits. It works on Linux, for an unsandboxed command.
	OutlivesUs bool

	out output
	// firstOutput is the start of what Take has returned. out.mu guards it.
	firstOutput string
	// started is closed once tree and input are set.
	started chan struct{}
	tree    *process.Tree
	input   *os.File
}

// NewConsole returns a console for one command.
func NewConsole() *Console { return &Console{started: make(chan struct{})} }

// start starts the command with a pipe as its input. The caller closes c.input once the command has ended.
func (c *Console) start(spec process.Spec) (*process.Tree, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	spec.Stdin, spec.KeepsDaemons, spec.OutlivesUs = reader, true, c.OutlivesUs
	tree, err := process.Start(spec)
	if err != nil {
		writer.Close()
		return nil, err
	}
	c.tree, c.input = tree, writer
	close(c.started)
	return tree, nil
}

// Started is closed once the command runs. That never happens if Run fails to start it.
func (c *Console) Started() <-chan struct{} { return c.started }

// Unread counts the bytes that the command has printed since the last Take.
func (c *Console) Unread() int64 {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	return c.out.total + int64(len(c.out.line))
}

// Take returns what the command has printed since the last Take, within MaxOutputBytes.
func (c *Console) Take() (text string, truncated bool) {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	c.out.commit() // A prompt has no newline.
	text, truncated = c.out.kept()
	c.firstOutput += text[:min(len(text), headBytes-len(c.firstOutput))]
	c.out.head, c.out.tail, c.out.total = nil, nil, 0
	return text, truncated
}

// Send writes to the input of a command that has started. If ctx ends first, the text still arrives when the command reads.
func (c *Console) Send(ctx context.Context, text string) error {
	// A deadline would do in place of the goroutine, but pipes have none on Windows. The write ends with the command.
	written := make(chan error, 1)
	go func() {
		_, err := c.input.WriteString(text)
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return errors.New("it has closed its input")
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ports lists the TCP ports on which a command that has started listens, lowest first.
func (c *Console) Ports() []int {
	ports := c.listeningPorts()
	slices.Sort(ports)
	return slices.Compact(ports)
}
