//go:build linux

package soak

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/lsptest"
)

// The runtime counts whole megabytes, and the server keeps its latest conversations.
const heapSlackMB = 4

// log is the server's standard error, where the runtime also reports each collection.
type log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

type resources struct {
	descriptors        []string
	heapMB, residentMB int
}

// resources makes garbage until the server has collected it a few times, which also empties its pools.
func (s *soak) resources() (now resources) {
	const collections = 4
	liveHeap := regexp.MustCompile(`->(\d+) MB, \d+ MB goal`)
	var reports [][]string
	for from := len(s.log.String()); len(reports) < collections; reports = liveHeap.FindAllStringSubmatch(s.log.String()[from:], -1) {
		lsptest.Must[any](s.Editor, agentproto.MethodListTools, nil)
	}
	now.heapMB, _ = strconv.Atoi(reports[collections-1][1])
	process := fmt.Sprintf("/proc/%d/", s.Process.Pid)
	links, _ := filepath.Glob(process + "fd/*")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			now.descriptors = append(now.descriptors, target)
		}
	}
	var size, pages int
	_, err := fmt.Sscan(s.Disk(process+"statm"), &size, &pages)
	s.must(err)
	now.residentMB = pages * os.Getpagesize() >> 20
	return now
}

// goroutines ends the server with SIGQUIT, and returns the stacks that the runtime prints, less its own.
func (s *soak) goroutines() (stacks []string) {
	s.resources()
	before := s.log.String()
	if strings.Contains(before, "panic") {
		s.t.Errorf("the log tells of a panic:\n%s", before[strings.Index(before, "panic"):])
	}
	s.must(s.Process.Signal(syscall.SIGQUIT))
	<-s.wire.closed
	s.Stop()
	for stack := range strings.SplitSeq(s.log.String()[len(before):], "\n\n") {
		if strings.Contains(stack, "\ncreated by ") && !strings.Contains(stack, "\ncreated by runtime.") {
			stacks = append(stacks, stack)
		}
	}
	if len(stacks) == 0 {
		s.t.Errorf("no goroutines in %q", s.log.String()[len(before):])
	}
	return stacks
}

func (s *soak) wantNoKeyStored() {
	wantNoSecret(s.t, "the log", []byte(s.log.String()))
	for _, folder := range []string{s.Home, s.Root} {
		s.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && path != s.Path(keyedFile) {
				s.count("files searched for the key")
				wantNoSecret(s.t, path, []byte(s.Disk(path)))
			}
			return err
		}))
	}
}
