package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sourcegraph/conc"

	"agent-ls/internal/config"
	"agent-ls/internal/shell/process"
)

const (
	// exitTimeout is how long a server gets to exit by itself once its input is closed.
	exitTimeout = 300 * time.Millisecond
	// logTimeout bounds the wait for the end of its standard error. Windows has no deadlines on pipes.
	logTimeout = time.Second
)

// openProgram starts the server's program and sets up l for its pipes. When ctx ends, it closes the program's input,
// waits briefly for it to exit, and then ends it and its children.
func (s *server) openProgram(ctx context.Context, l *link) error {
	env := slices.Clone(s.env) // Of two values for a variable, os/exec passes on the last.
	for name, value := range s.settings.Env {
		env = append(env, name+"="+value)
	}
	program, err := findProgram(s.settings.Command[0], s.dir, env)
	if err != nil {
		return err
	}
	stdin, toServer, err1 := os.Pipe()
	fromServer, stdout, err2 := os.Pipe()
	logs, stderr, err3 := os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	var tree *process.Tree
	err = errors.Join(err1, err2, err3)
	if err == nil {
		args := append([]string{program}, s.settings.Command[1:]...)
		tree, err = process.Start(process.Spec{Args: args, Dir: s.dir, Env: env, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	}
	if err != nil {
		closeAll(toServer, fromServer, logs)
		return err
	}

	var log logTail
	var tasks conc.WaitGroup
	logged := make(chan struct{})
	tasks.Go(func() {
		defer close(logged)
		_, _ = io.Copy(&log, logs)
	})
	exited := false
	tasks.Go(func() {
		<-ctx.Done()
		toServer.Close()
		select {
		case <-tree.Done():
			exited = true
		case <-time.After(exitTimeout):
		}
		tree.End()
		fromServer.Close()
		// Read the rest of the log. The timeout is for a stray process that holds the pipe open.
		select {
		case <-logged:
		case <-time.After(logTimeout):
		}
		logs.Close()
	})
	m := s.newMender()
	l.transport = &sdk.IOTransport{Reader: newMessageReader(fromServer, m, s.noteNoise), Writer: messageWriter{toServer, m}, MaxLineLength: -1}
	l.close = func(cause error) string {
		tasks.Wait()
		why := strings.ReplaceAll(cause.Error(), "\n", ": ")
		if code := tree.ExitCode(); exited && isHangUp(cause) && !errors.Is(cause, errTooLarge) {
			why = fmt.Sprintf("it exited with status %d", code)
		}
		if last := log.last(s.redact); last != "" {
			why += ". Its standard error ended with:\n" + last
		}
		return why
	}
	return nil
}

// isHangUp reports whether an error means that the connection is gone, as opposed to one bad answer.
func isHangUp(err error) bool {
	_, brokenPipe := errors.AsType[*os.PathError](err)
	return brokenPipe || errors.Is(err, io.EOF) || errors.Is(err, errClosed) ||
		errors.Is(err, errTooLarge) || errors.Is(err, sdk.ErrConnectionClosed)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func findProgram(name, dir string, env []string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(config.Home(func(variable string) string { return process.Getenv(env, variable) }), rest)
	}
	if filepath.Base(name) == name {
		if path := process.Find(name, process.Getenv(env, "PATH"), nil); path != "" {
			return path, nil
		}
		return "", fmt.Errorf("%q is not on the PATH; install it, or give its full path", name)
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	return exec.LookPath(name)
}

func (s *server) noteNoise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noisy = true
}

var errTooLarge = errors.New("it sent a message over the limit of 32 MiB")

var byteOrderMark = []byte("\ufeff")

// messageWriter tells a mender of each message, which the SDK writes in one piece.
type messageWriter struct {
	io.WriteCloser
	mender *mender
}

func (w messageWriter) Write(message []byte) (int, error) {
	w.mender.sent(message)
	return w.WriteCloser.Write(message)
}

// messageReader passes on only the lines that are JSON-RPC, mended. The SDK would hang up at the first
// banner or log line.
type messageReader struct {
	io.Closer
	lines   *bufio.Scanner
	mender  *mender
	pending bytes.Buffer
	noise   func()
}

func newMessageReader(r io.ReadCloser, m *mender, noise func()) *messageReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxMessageBytes)
	return &messageReader{Closer: r, lines: lines, mender: m, noise: sync.OnceFunc(noise)}
}

func (m *messageReader) Read(p []byte) (int, error) {
	for m.pending.Len() == 0 {
		if !m.lines.Scan() {
			if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
				return 0, errTooLarge
			}
			return 0, io.EOF
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(m.lines.Bytes(), byteOrderMark))
		candidate := findMessage(line)
		messages, isMCP := m.mender.received(candidate)
		for _, message := range messages {
			m.pending.Write(message)
			m.pending.WriteByte('\n')
		}
		if len(line) > 0 && (!isMCP || len(candidate) < len(line)) {
			m.noise()
		}
	}
	return m.pending.Read(p)
}

// findMessage returns the part of a line that may be a message. A whole answer may follow text that the server printed
// without a newline. Anything else that follows text is ignored, as it is more likely a log of the traffic.
func findMessage(line []byte) []byte {
	start := bytes.IndexByte(line, '{')
	if start <= 0 {
		return line
	}
	if message, _ := parseMessage(line[start:]); message["jsonrpc"] == nil || message["method"] != nil {
		return nil
	}
	return line[start:]
}
