//go:build linux

// Package soak runs the real binary through many turns while all around it fails.
// The seed fixes each turn's script and faults; how the conversations interleave is up to the machine.
package soak

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/testenv"
)

var (
	turns = flag.Int("turns", 100, "how many turns to run")
	seed  = flag.Uint64("seed", 1, "chooses the scripts, the faults and the editor")
)

// A round starts new conversations on new files, and ends with a check of both.
const conversations, turnsPerRound = 4, 100

type args = lsptest.Args

func TestMain(m *testing.M) { testenv.Main(m) }

type soak struct {
	*lsptest.Editor
	t        *testing.T
	provider *provider
	wire     *wire
	log      *log
	outside  string
	ledger   ledger
	// disk is held while the disk is full or read-only.
	disk sync.Mutex

	mu      sync.Mutex
	tally   map[string]int
	running [conversations]*script
}

func TestSoak(t *testing.T) {
	binary := testenv.Binary(t)
	obeyFileModes(t)
	atRest := start(t, binary)
	atRest.warmUp()
	goroutinesBefore := atRest.goroutines()

	s := start(t, binary)
	s.warmUp()
	outside, before, began := s.describeOutside(), s.resources(), time.Now()
	for first := 0; first < *turns && !t.Failed(); first += turnsPerRound {
		s.round(first, min(first+turnsPerRound, *turns))
		if now := s.describeOutside(); now != outside {
			t.Errorf("outside the workspace there was\n%s\nand now there is\n%s", outside, now)
		}
	}
	elapsed, after := time.Since(began), s.resources()
	requests := s.wire.wantEachAnsweredOnce()
	goroutinesAfter := s.goroutines()
	s.wantNoKeyStored()

	if len(goroutinesAfter) > len(goroutinesBefore) {
		t.Errorf("%d goroutines became %d:\n%s", len(goroutinesBefore), len(goroutinesAfter), strings.Join(goroutinesAfter, "\n\n"))
	}
	if len(after.descriptors) > len(before.descriptors) {
		t.Errorf("the descriptors were %q, and are %q", before.descriptors, after.descriptors)
	}
	if after.heapMB > before.heapMB+heapSlackMB {
		t.Errorf("the live heap grew from %d MB to %d MB", before.heapMB, after.heapMB)
	}
	t.Logf("seed %d: %d turns and %d requests in %s; goroutines %d to %d, descriptors %d to %d, live heap %d to %d MB, resident %d to %d MB",
		*seed, *turns, requests, elapsed.Round(time.Second), len(goroutinesBefore), len(goroutinesAfter),
		len(before.descriptors), len(after.descriptors), before.heapMB, after.heapMB, before.residentMB, after.residentMB)
	for _, name := range slices.Sorted(maps.Keys(s.tally)) {
		t.Logf("%7d %s", s.tally[name], name)
	}
}

func start(t *testing.T, binary string) *soak {
	s := &soak{t: t, wire: newWire(t), log: &log{}, outside: t.TempDir(), tally: map[string]int{}}
	s.provider = newProvider(s)
	s.Editor = lsptest.Start(t, lsptest.Config{
		Binary: binary, Settings: s.provider.settings(), Log: s.log, Tap: s.wire.tap, Environ: []string{"GODEBUG=gctrace=1"},
		Flags: agentproto.ClientFlags{Approve: true, Save: true},
		Acts:  lsptest.Personalities[*seed%uint64(len(lsptest.Personalities))],
		Files: lsptest.Files{keyedFile: "token = " + llmtest.Key + "\n", largeFile: strings.Repeat("a line of filling\n", 5000)},
	})
	s.WriteDisk(s.outside+"/same.txt", sameText)
	s.WriteDisk(s.outside+"/private.txt", outsideText)
	s.Handle(agentproto.MethodApprove, s.approve)
	s.Handle("workspace/applyEdit", s.applyEdit)
	return s
}

// warmUp has the server set up all that it makes on first use.
func (s *soak) warmUp() {
	s.newFiles()
	for i, api := range llmtest.APIs() {
		c := s.newScript(-1-i, 0)
		c.model = api + "/scripted"
		c.addStep(command, s.markCall(c, sharedFile), s.markCall(c, c.closedFile()))
		s.run(c, &conversation{})
	}
	s.provider.hangUp()
	clear(s.tally)
}

func (s *soak) round(first, end int) {
	s.newFiles()
	var typist, talkers conc.WaitGroup
	stop := make(chan struct{})
	typist.Go(func() { s.keepTyping(stop) })
	var taken atomic.Int64
	var talks [conversations]conversation
	for seat := range conversations {
		talkers.Go(func() {
			for n := first + int(taken.Add(1)) - 1; n < end && !s.t.Failed(); n = first + int(taken.Add(1)) - 1 {
				s.run(s.plan(n, seat), &talks[seat])
			}
		})
	}
	talkers.Wait()
	if end == *turns {
		s.injectTheRest(end, &talks[0])
	}
	close(stop)
	typist.Wait()
	for _, talk := range talks {
		s.checkReplay(talk)
	}
	s.checkFiles()
	s.Forget()
	s.provider.hangUp()
}

// injectTheRest adds turns for the faults that a short run has missed, as their turns ended too early.
func (s *soak) injectTheRest(number int, talk *conversation) {
	const tries = 50
	for _, f := range append(s.faults(), s.slowFault()) {
		for end := number + tries; s.counted(f.name) == 0 && !s.t.Failed(); number++ {
			if number == end {
				s.t.Errorf("%q never took effect", f.name)
			}
			c := s.newScript(number, 0)
			f.inject(c, f.name)
			s.run(c, talk)
		}
	}
}

func (s *soak) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[what]++
}

func (s *soak) counted(what string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tally[what]
}

func (s *soak) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

func (s *soak) describeOutside() (description string) {
	entries, err := os.ReadDir(s.outside)
	s.must(err)
	names := []string{"."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		if info, err := os.Lstat(s.outside + "/" + name); err == nil {
			description += fmt.Sprintln(name, info.Mode(), info.ModTime(), s.Disk(s.outside+"/"+name))
		}
	}
	return description
}
