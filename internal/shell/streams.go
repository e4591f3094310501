package shell

import (
	"io"
	"os"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/shell/process"
)

// extraStreams are the pipes for a Command's Input and SplitStdout.
type extraStreams struct {
	childEnds, ourEnds []*os.File
	stdout             output
	copying            conc.WaitGroup
}

// connectStreams gives spec the pipes that the command asks for. The caller must call finish, also after an error.
func (c Command) connectStreams(spec *process.Spec) (*extraStreams, error) {
	s := &extraStreams{}
	if c.Stdin != nil {
		spec.Stdin, spec.Stdout = c.Stdin, c.Stdout
	}
	if c.Input != nil {
		reader, writer, err := os.Pipe()
		if err != nil {
			return s, err
		}
		spec.Stdin, s.childEnds, s.ourEnds = reader, append(s.childEnds, reader), append(s.ourEnds, writer)
		s.copying.Go(func() {
			_, _ = writer.Write(c.Input) // A command need not read its input.
			writer.Close()
		})
	}
	if c.SplitStdout {
		reader, writer, err := os.Pipe()
		if err != nil {
			return s, err
		}
		spec.Stdout, s.childEnds, s.ourEnds = writer, append(s.childEnds, writer), append(s.ourEnds, reader)
		s.copying.Go(func() { _, _ = io.Copy(&s.stdout, reader) })
	}
	return s, nil
}

// closeChildEnds is called once the process has its own copies, so that the pipes end when it does.
func (s *extraStreams) closeChildEnds() { closeFiles(s.childEnds) }

// finish returns the command's standard output, once it has ended.
func (s *extraStreams) finish() string {
	defer closeFiles(s.ourEnds)
	// A process that we could not end may be holding a pipe open.
	defer time.AfterFunc(drainTimeout, func() { closeFiles(s.ourEnds) }).Stop()
	s.copying.Wait()
	s.stdout.finish()
	text, _ := s.stdout.text()
	return text
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
