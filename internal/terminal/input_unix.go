//go:build unix

package terminal

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const cancelCheckInterval = 50 * time.Millisecond

func openControllingTerminal() (*Keyboard, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &Keyboard{in: tty, out: tty, close: func() { tty.Close() }}, nil
}

func enableColour(*os.File) bool { return true }

func (r interruptible) Read(p []byte) (int, error) {
	for r.ctx.Err() == nil {
		ready, err := hasInput(r.file, cancelCheckInterval)
		if err != nil {
			return 0, err
		}
		if ready {
			return r.file.Read(p)
		}
	}
	return 0, r.ctx.Err()
}

// hasInput waits until the file can be read. It uses select, as neither poll nor Go's deadlines work on a terminal in macOS.
func hasInput(file *os.File, wait time.Duration) (bool, error) {
	for fd := int(file.Fd()); ; {
		var set unix.FdSet
		set.Set(fd)
		timeout := unix.NsecToTimeval(int64(wait))
		if n, err := unix.Select(fd+1, &set, nil, nil, &timeout); !errors.Is(err, unix.EINTR) {
			return n > 0, err
		}
	}
}

// discardInput drops what was typed ahead. Only raw mode hands over an unfinished line.
func discardInput(tty *os.File) (err error) {
	mode, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, term.Restore(int(tty.Fd()), mode)) }()
	for typed := make([]byte, maxLineBytes); ; {
		if ready, err := hasInput(tty, 0); !ready {
			return err
		}
		if _, err := tty.Read(typed); err != nil {
			return err
		}
	}
}
