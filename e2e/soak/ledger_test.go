//go:build linux

package soak

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const sharedFile, keyedFile, largeFile = "shared.txt", "keyed.txt", "large.txt"

type standing int

const (
	absent standing = iota
	present
	// either is a line of which the server said that it does not know.
	either
)

// ledger knows of each line that anyone tried to add to a file, and whether it must be there.
type ledger struct {
	mu    sync.Mutex
	marks map[string]*mark
	made  int
}

type mark struct {
	file, why string
	standing  standing
}

func (l *ledger) newMark(file, author string, is standing) (line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.made++
	line = fmt.Sprintf("%s, é🙂 line %d\n", author, l.made)
	l.marks[line] = &mark{file: file, standing: is}
	return line
}

func (l *ledger) set(line string, is standing, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.marks[line].standing = is
	l.marks[line].why += "\n\t" + why
}

func (l *ledger) get(line string) standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.marks[line].standing
}

// anchor is the line above which a conversation adds its own.
func anchor(seat int) string { return fmt.Sprintf("<anchor %d>\n", seat) }

func template() (content string) {
	for seat := range conversations {
		content += fmt.Sprintf("above %d\n%sbelow %[1]d\n", seat, anchor(seat))
	}
	return content
}

func openFiles() []string {
	files := []string{sharedFile}
	for seat := range conversations {
		files = append(files, (&script{seat: seat}).openFile())
	}
	return files
}

func closedFiles() (files []string) {
	for seat := range conversations {
		files = append(files, (&script{seat: seat}).closedFile())
	}
	return files
}

func (s *soak) newFiles() {
	s.ledger.marks = map[string]*mark{}
	for _, file := range closedFiles() {
		s.WriteDisk(file, template())
		s.WriteDisk(filepath.Dir(file)+"/room/keep", "")
	}
	for _, file := range openFiles() {
		s.Close(file)
		s.WriteDisk(file, template())
		s.Open(file)
	}
}

func (s *soak) checkFiles() {
	for _, file := range openFiles() {
		content := s.Buffer(file)
		s.checkFile(file, content)
		if mirror := s.Tool("file_read", args{"path": file}).Content; !strings.HasPrefix(mirror, content) {
			s.t.Errorf("the editor has %s as\n%s\nand the server as\n%s", file, content, mirror)
		}
	}
	for _, file := range closedFiles() {
		s.checkFile(file, s.Disk(file))
	}
	if left, _ := filepath.Glob(s.Path("seat?/.agent-ls-*")); len(left) > 0 {
		s.t.Logf("temporary files in folders that became read-only: %q", left)
	}
}

func (s *soak) checkFile(file, content string) {
	times, rest := map[string]int{}, ""
	for line := range strings.Lines(content) {
		if m := s.ledger.marks[line]; m != nil && m.file == file {
			times[line]++
		} else {
			rest += line
		}
	}
	if rest != template() {
		s.t.Errorf("beside the lines that were added, %s holds\n%s", file, rest)
	}
	for line, m := range s.ledger.marks {
		allowed := [][]int{absent: {0}, present: {1}, either: {0, 1}}[m.standing]
		if m.file == file && !slices.Contains(allowed, times[line]) {
			s.t.Errorf("%s has %q %d times, and must have it %v times after:%s", file, line, times[line], allowed, m.why)
		}
	}
}
