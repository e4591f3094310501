//go:build linux

package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
)

// script is one turn: what the model does, and what goes wrong.
type script struct {
	number, seat   int
	model, message string
	mode           agentproto.Mode
	steps          []*step
	// mayFail is set where the provider may give no whole reply.
	mayFail bool
	// The faults beside the provider's: these start before the turn, and end after it.
	surroundings []func() (end func())
	// atApproval and atEdit come once, as the editor is asked.
	atApproval, atEdit chan editorFault
	cancelAt           string
	undo, redo         bool
	// impatient is closed to make the user cancel.
	impatient chan struct{}
	giveUp    func()
	random    *rand.Rand
}

type step struct {
	text  string
	calls []call
	// failures answer the first attempts.
	failures []failure
	attempts int
}

type call struct {
	tool      string
	arguments args
	// mark is the line that the call adds to file.
	file, mark string
}

var command = call{tool: "shell_run", arguments: args{"command": "cat " + keyedFile + "; env"}}

func (s *soak) newScript(number, seat int) *script {
	random := rand.New(rand.NewPCG(*seed, uint64(number)))
	c := &script{
		number: number, seat: seat, random: random, model: pick(random, llmtest.APIs()...) + "/scripted",
		message:    fmt.Sprintf("<turn %d>", number),
		atApproval: make(chan editorFault, 1), atEdit: make(chan editorFault, 1), impatient: make(chan struct{}),
	}
	c.giveUp = sync.OnceFunc(func() { close(c.impatient) })
	c.addStep()
	return c
}

// addStep adds one before the last, which has no calls.
func (c *script) addStep(calls ...call) {
	var text strings.Builder
	for word := range 1 + c.random.IntN(30) {
		fmt.Fprintf(&text, "%d.%d.%dé🙂 ", c.number, len(c.steps), word)
	}
	c.steps = slices.Insert(c.steps, max(len(c.steps)-1, 0), &step{text: text.String(), calls: calls})
}

func (c *script) text() (whole string) {
	for _, step := range c.steps {
		whole += step.text
	}
	return whole
}

func (c *script) openFile() string   { return fmt.Sprintf("seat%d/open.txt", c.seat) }
func (c *script) closedFile() string { return fmt.Sprintf("seat%d/closed.txt", c.seat) }
func (c *script) room() string       { return fmt.Sprintf("seat%d/room", c.seat) }

func (s *soak) markCall(c *script, file string) call {
	mark := s.ledger.newMark(file, fmt.Sprintf("turn %d", c.number), absent)
	edit := args{"old_text": anchor(c.seat), "new_text": mark + anchor(c.seat)}
	return call{"file_edit", args{"path": file, "edits": []args{edit}}, file, mark}
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func (s *soak) plan(number, seat int) *script {
	c := s.newScript(number, seat)
	for range c.random.IntN(3) {
		var calls []call
		for range 1 + c.random.IntN(2) {
			if file := pick(c.random, sharedFile, c.openFile(), c.closedFile(), ""); file != "" {
				calls = append(calls, s.markCall(c, file))
			} else {
				calls = append(calls, pick(c.random,
					call{tool: "file_read", arguments: args{"path": keyedFile}},
					call{tool: "file_search", arguments: args{"pattern": "token|private"}},
					call{tool: "directory_list", arguments: args{"recursive": true}}))
			}
		}
		c.addStep(calls...)
	}
	c.undo, c.redo = c.random.IntN(5) == 0, c.random.IntN(3) == 0
	// Each fault has its turn in order, so that a short run has them all, and half the turns get a second.
	all := s.faults()
	first, second := number/2%len(all), c.random.IntN(2*len(all))
	if number%2 == 0 {
		all[first].inject(c, all[first].name)
	}
	if second < len(all) && second != first {
		all[second].inject(c, all[second].name)
	}
	if len(c.atApproval) == 0 {
		c.mode = pick(c.random, agentproto.ModeAgent, agentproto.ModeAutoEdit, agentproto.ModeAutoEdit)
	}
	if slow := s.slowFault(); number%2000 == 7 {
		slow.inject(c, slow.name)
	}
	return c
}

// A fault counts under its name at the moment that it takes effect.
type fault struct {
	name   string
	inject func(c *script, name string)
}

func (s *soak) faults() []fault {
	return slices.Concat(s.providerFaults(), s.editorFaults(), s.diskFaults())
}
