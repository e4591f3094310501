//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agent-ls/internal/testing/testenv"
)

// pane is agent-ls chat in a tmux of its own, which shows what a user would see.
type pane struct {
	*user
	program, socket string
}

// chat opens a window of 60 columns, the narrowest that is promised.
func (u *user) chat(args ...string) *pane {
	p := &pane{u, testenv.Program(u, "tmux"), filepath.Join(testenv.EditorDir(u), "tmux")}
	p.tmux(slices.Concat([]string{"new-session", "-d", "-x", "60", "-y", "24", "env", "-i", "TERM=tmux-256color"},
		u.env, []string{u.command().Path, "chat", "-C", u.project}, args)...)
	u.Cleanup(func() { _ = exec.Command(p.program, "-S", p.socket, "kill-server").Run() }) // It is gone if the chat has ended.
	return p.await("agent-ls in")
}

func (p *pane) tmux(args ...string) string {
	p.Helper()
	output, err := exec.Command(p.program, append([]string{"-u", "-f", os.DevNull, "-S", p.socket}, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// text is the scrollback and the screen.
func (p *pane) text() string { return p.tmux("capture-pane", "-p", "-S", "-") }

func (p *pane) until(wanted string, holds func(text string) bool) *pane {
	p.Helper()
	look, giveUp := time.NewTicker(30*time.Millisecond), time.After(time.Minute)
	defer look.Stop()
	for !holds(p.text()) {
		select {
		case <-look.C:
		case <-giveUp:
			p.Fatalf("the screen never had %s:\n%s", wanted, p.text())
		}
	}
	return p
}

func (p *pane) await(parts ...string) *pane {
	p.Helper()
	for _, part := range parts {
		p.until(strconv.Quote(part), func(text string) bool { return strings.Contains(text, part) })
	}
	return p
}

func (p *pane) awaitGone(part string) *pane {
	p.Helper()
	return p.until("no "+strconv.Quote(part), func(text string) bool { return !strings.Contains(text, part) })
}

// answered waits for a turn's last words, and for its end.
func (p *pane) answered(words string) *pane {
	p.Helper()
	return p.await(words).awaitGone("Type to steer").await(words)
}

func (p *pane) showsOnce(parts ...string) *pane {
	p.Helper()
	for _, part := range parts {
		p.until(strconv.Quote(part)+" once", func(text string) bool { return strings.Count(text, part) == 1 })
	}
	return p
}

func (p *pane) press(keys ...string) *pane {
	p.tmux(append([]string{"send-keys"}, keys...)...)
	return p
}

func (p *pane) types(text string) *pane { return p.press("-l", "--", text) }

func (p *pane) sends(text string) *pane { return p.types(text).press("Enter") }

func (p *pane) pastes(text string) *pane {
	file := filepath.Join(p.home, "pasted")
	p.write(file, text)
	p.tmux("load-buffer", file, ";", "paste-buffer", "-p")
	return p
}

// modelGot waits for request number n, and checks what it holds.
func (p *pane) modelGot(n int, text string) *pane {
	p.Helper()
	p.until("request "+strconv.Itoa(n), func(string) bool { return len(p.model.Requests()) >= n })
	if request := p.model.Requests()[n-1]; !request.Contains(text) {
		p.Fatalf("request %d lacks %q, and ends with %+v", n, text, request.Last())
	}
	return p
}
