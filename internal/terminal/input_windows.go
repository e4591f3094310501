package terminal

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

func openControllingTerminal() (*Keyboard, error) {
	in, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	out, err := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	if err != nil {
		in.Close()
		return nil, err
	}
	return &Keyboard{in: in, out: out, close: func() { in.Close(); out.Close() }}, nil
}

func enableColour(console *os.File) bool {
	var mode uint32
	handle := windows.Handle(console.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	defer context.AfterFunc(r.ctx, func() {
		_ = windows.CancelIoEx(windows.Handle(r.file.Fd()), nil) // It fails where the read has just ended.
	})()
	return r.file.Read(p)
}

// discardInput drops what was typed ahead.
func discardInput(console *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(console.Fd()))
}
