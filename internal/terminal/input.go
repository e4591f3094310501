package terminal

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"agent-ls/internal/text"
)

const (
	// MaxPipedBytes bounds the input that is attached to a prompt.
	MaxPipedBytes = 16 << 20
	maxLineBytes  = 64 << 10
	// slowPipeDelay is how long input may take before we say what we are waiting for.
	slowPipeDelay = 3 * time.Second
)

// Keyboard is the user's terminal, whatever the standard streams are connected to.
type Keyboard struct {
	in, out *os.File
	close   func()
}

// OpenKeyboard opens the controlling terminal, else standard input where that is a terminal.
func OpenKeyboard() (*Keyboard, error) {
	keyboard, err := openControllingTerminal()
	if err != nil && term.IsTerminal(int(os.Stdin.Fd())) {
		return &Keyboard{in: os.Stdin, out: os.Stderr, close: func() {}}, nil
	}
	return keyboard, err
}

func (k *Keyboard) prompt(ctx context.Context, painted string) (string, error) {
	fmt.Fprint(k.out, painted)
	line, err := bufio.NewReader(io.LimitReader(interruptible{ctx, k.in}, maxLineBytes)).ReadString('\n')
	if err != nil {
		fmt.Fprintln(k.out)
		return "", err
	}
	return strings.ToValidUTF8(strings.TrimSpace(line), ""), nil
}

// interruptible reads a terminal or a pipe until its context ends.
type interruptible struct {
	ctx  context.Context
	file *os.File
}

// ReadPiped reads input to its end, and returns "" for a terminal. If that takes long, it says so on notes.
func ReadPiped(ctx context.Context, input *os.File, notes io.Writer) (string, error) {
	if info, err := input.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return "", nil
	}
	defer time.AfterFunc(slowPipeDelay, func() {
		fmt.Fprintln(notes, "Waiting for standard input to end. With nothing to attach, redirect it from "+os.DevNull+".")
	}).Stop()
	raw, err := io.ReadAll(io.LimitReader(interruptible{ctx, input}, MaxPipedBytes+1))
	switch {
	case ctx.Err() != nil:
		return "", errCancelled
	case err != nil:
		return "", fmt.Errorf("cannot read standard input: %w", err)
	case len(raw) > MaxPipedBytes:
		return "", fmt.Errorf("The piped input is over the limit of %d MiB. Save it in the folder and name the file instead.", MaxPipedBytes>>20)
	}
	piped, _, err := text.Decode(raw)
	if err != nil {
		return "", fmt.Errorf("The piped input cannot be attached: %w. Save an image in the folder and name it as @path.", err)
	}
	return piped, nil
}
