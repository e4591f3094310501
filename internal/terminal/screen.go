package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"agent-ls/internal/json"
	"agent-ls/internal/terminal/paint"
	"agent-ls/internal/text"
)

type style = paint.Style

const (
	normal = paint.Normal
	bold   = paint.Bold
	dim    = paint.Dim
	red    = paint.Red
	green  = paint.Green
	yellow = paint.Yellow
	cyan   = paint.Cyan
)

// output is a stream, and what is known of the terminal behind it.
type output struct {
	w                  io.Writer
	terminal, coloured bool
}

func newOutput(w io.Writer) *output {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return &output{w: w}
	}
	return &output{w, true, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColour(file)}
}

func (o *output) paint(look style, s string) string {
	return paint.Brush{Coloured: o.coloured}.Paint(look, s)
}

// screen keeps standard output and standard error from mixing within a line.
type screen struct {
	stdout, stderr *output
	onWriteError   func(error)

	mu sync.Mutex // guards the rest
	// open is the output whose last line is unfinished.
	open *output
	// While a question shows, all other writing waits in held.
	holding  bool
	held     []func()
	writeErr error
}

func newScreen(stdout, stderr io.Writer, onWriteError func(error)) *screen {
	return &screen{stdout: newOutput(stdout), stderr: newOutput(stderr), onWriteError: onWriteError}
}

// write continues an unfinished line of the same output, unless fresh is set.
func (s *screen) write(to *output, fresh bool, painted string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holding {
		s.held = append(s.held, func() { s.writeLocked(to, fresh, painted) })
		return
	}
	s.writeLocked(to, fresh, painted)
}

func (s *screen) writeLocked(to *output, fresh bool, painted string) {
	if s.open != nil && (fresh || s.open != to) {
		s.put(s.open, "\n")
	}
	if painted != "" {
		s.put(to, painted)
	}
}

func (s *screen) put(to *output, painted string) {
	s.open = to
	if strings.HasSuffix(painted, "\n") {
		s.open = nil
	}
	if _, err := io.WriteString(to.w, painted); err != nil && to == s.stdout && s.writeErr == nil {
		s.writeErr = fmt.Errorf("cannot write the output: %w", err)
		s.onWriteError(s.writeErr)
	}
}

// hold queues all writing until release is called, so that nothing is printed into a permission prompt.
func (s *screen) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeLocked(nil, true, "")
	s.holding = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, write := range s.held {
			write()
		}
		s.holding, s.held = false, nil
	}
}

func (s *screen) endLine() { s.write(nil, true, "") }

// note writes a line to standard error.
func (s *screen) note(look style, line string) {
	s.write(s.stderr, true, s.stderr.paint(look, line)+"\n")
}

// print writes a line to standard output.
func (s *screen) print(look style, line string) {
	s.write(s.stdout, true, s.stdout.paint(look, line)+"\n")
}

// printJSON prints a value on one line. It escapes the control characters that JSON allows but a terminal would obey.
func (s *screen) printJSON(value json.RawMessage) {
	compact := value.Clone()
	_ = compact.Compact() // It was decoded from a message, so it is valid.
	var line strings.Builder
	for _, r := range string(compact) {
		if r >= 0x7f && text.Printable(string(r)) != string(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	s.write(s.stdout, true, line.String()+"\n")
}

// oneLine escapes line breaks, so that a file's name or a summary cannot imitate further lines of our output.
func oneLine(s string) string {
	return strings.NewReplacer("\n", `\n`, "\t", " ").Replace(text.Printable(s))
}

func indented(prefix, s string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
