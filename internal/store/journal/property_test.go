//go:build unix

package journal_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
)

var seeds = flag.Int("seeds", 24, "how many stories each property test plays")

// story is a workspace in which a seeded model and user are at work.
type story struct {
	desk
	acts   lsptest.Personality
	random *rand.Rand
	words  int
}

func eachStory(t *testing.T, play func(*story)) {
	t.Parallel()
	for seed := range *seeds {
		acts := lsptest.Personalities[seed%len(lsptest.Personalities)]
		t.Run(fmt.Sprintf("%d-%s", seed, acts.Name), func(t *testing.T) {
			t.Parallel()
			s := &story{acts: acts, random: rand.New(rand.NewPCG(uint64(seed), 3))}
			s.desk = sit(t, lsptest.Config{Acts: acts, Flags: agentproto.ClientFlags{Save: s.chance(2)}})
			s.furnish()
			play(s)
		})
	}
}

func (s *story) chance(oneIn int) bool { return s.random.IntN(oneIn) == 0 }

func (s *story) oneOf(choices ...string) string {
	if len(choices) == 0 {
		return "nothing"
	}
	return choices[s.random.IntN(len(choices))]
}

// word is found nowhere else, and in no other word.
func (s *story) word(author string) string {
	s.words++
	return fmt.Sprintf("%s%d;", author, s.words)
}

func (s *story) lines(author, end string) (content string) {
	for range 2 + s.random.IntN(8) {
		content += s.oneOf(s.word(author), s.word(author), "\té😀 "+s.word(author), "}", "") + end
	}
	return content + s.word(author) + end
}

func utf16File(content string) string {
	_, format, _ := text.Decode([]byte("\xff\xfeo\x00k\x00"))
	raw, _ := format.Encode(content)
	return string(raw)
}

func (s *story) furnish() {
	for _, file := range [][2]string{
		{"a", s.lines("old", "\n")}, {"b", s.lines("old", "\r\n")}, {"src/a", utf16File(s.lines("old", "\r\n"))},
		{"src/b", "\ufeff" + s.lines("old", "\n")}, {"src/lib/a", strings.TrimSuffix(s.lines("old", "\n"), "\n")},
		{"src/run", s.lines("old", "\n")}, {"own/key", s.lines("old", "\n")},
	} {
		s.WriteDisk(file[0], file[1])
		if s.chance(2) {
			s.Open(file[0])
		}
	}
	s.WriteDisk("own/blob", "\x00\x01\xfe\x00\x00\x00\x07")
	s.WriteDisk("own/latin", "v=1;\n# caf\xe9\n")
	s.WriteDisk("own/blank", "")
	s.must(os.MkdirAll(s.Path("src/empty/too"), 0o750))
	s.must(os.Chmod(s.Path("src/run"), 0o755))
	s.must(os.Chmod(s.Path("own/key"), 0o600))
	s.must(os.Chmod(s.Path("own"), 0o700))
	s.must(os.Symlink("src/run", s.Path("alias")))
	s.must(os.Symlink("nowhere", s.Path("src/lib/dangling")))
}

// place is a path that may be taken, may have been, or may lie in folders that do not exist.
func (s *story) place(now tree) string {
	return path.Join(s.oneOf(append(now.names(isDir), ".", ".", "new", "new/deep", "src")...), s.oneOf("a", "b", "src", "c d", "é"))
}

// read returns what the user sees of a file.
func (s *story) read(name string) (content string, isText bool) {
	if s.isOpen(name) {
		return s.Buffer(name), true
	}
	content, format, err := text.Decode([]byte(s.Disk(name)))
	return content, err == nil && !format.IsLegacy()
}

func (s *story) isOpen(name string) bool { return s.Buffer(name) != "(closed)" }

func (s *story) openFiles() []string {
	return slices.DeleteFunc(s.tree().names(isFile), func(name string) bool { return !s.isOpen(name) })
}

func (s *story) saveAll() {
	for _, name := range s.openFiles() {
		s.Save(name)
	}
}

// sync returns once the server has had all that the editor sent.
func (s *story) sync() { lsptest.Must[any](s.Editor, agentproto.MethodListApprovals, nil) }

func (s *story) randomEdit(name string) llmtest.Step {
	content, _ := s.read(name)
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(text.WithEOL(strings.ToValidUTF8(content, ""), "\n"))), func(l string) bool { return !strings.Contains(l, ";") })
	var pairs []string
	for range 1 + s.random.IntN(3) {
		if line := s.oneOf(lines...); !slices.Contains(pairs, line) {
			pairs = append(pairs, line, s.oneOf("", s.word("agent")+"\n", s.word("agent")+"\n"+line, s.lines("agent", "\n")))
		}
	}
	return edits(name, pairs...)
}

// randomCall may first have the model take a step through readFirst, as it can replace only a file that it has read.
func (s *story) randomCall(readFirst func(path string)) llmtest.Step {
	now := s.tree()
	switch s.random.IntN(12) {
	case 0, 1:
		path := s.oneOf(s.place(now), s.place(now), s.oneOf(now.names(isFile)...))
		readFirst(path)
		return writes(path, s.lines("agent", s.oneOf("\n", "\r\n")))
	case 2, 3:
		return moves(s.oneOf(now.names(isAny)...), s.place(now))
	case 4:
		return deletes(s.oneOf(now.names(func(n node) bool { return !isDir(n) })...))
	case 5:
		return deletesAll(s.oneOf(now.names(isDir)...))
	case 6:
		return calls("directory_create", args{"path": s.place(now)})
	}
	return s.randomEdit(s.oneOf(now.names(func(n node) bool { return !isDir(n) })...))
}

func (s *story) randomCommand() llmtest.Step {
	now := s.tree()
	file, other, place := s.oneOf(now.names(isFile)...), s.oneOf(now.names(isAny)...), s.place(now)
	plain := s.oneOf(now.names(func(n node) bool { return isFile(n) && !strings.ContainsAny(n.content, "\x00\r") })...)
	return runs(s.oneOf(
		fmt.Sprintf("echo '%s' >> '%s'", s.word("agent"), plain),
		fmt.Sprintf("echo '%s' >> '%s'; chmod 700 '%[2]s'", s.word("agent"), plain),
		fmt.Sprintf("chmod %s '%s'", s.oneOf("700", "775"), other),
		fmt.Sprintf("mkdir -p '%s/made' && printf 'x\\0\\0\\1' > '%[1]s/blob'", place),
		fmt.Sprintf("rm -rf '%s'", other),
		fmt.Sprintf("rm -rf '%s' && ln -s own '%[1]s'", other),
		fmt.Sprintf("rm '%s' && mkdir '%[1]s' && echo in > '%[1]s/a'", file),
		fmt.Sprintf("mv -n '%s' '%s'", other, place),
	))
}

// work runs a turn of random steps. The user acts before each.
func (s *story) work(withCommands bool, user func()) *lsptest.Turn {
	steps := 1 + s.random.IntN(7)
	asked, answers := make(chan struct{}), make(chan llmtest.Step)
	s.model.Handle(func(llmtest.Request) llmtest.Step {
		asked <- struct{}{}
		return <-answers
	})
	turn := s.Begin(agentproto.ChatParams{Message: "go"})
	<-asked
	for range steps {
		user()
		if !withCommands || !s.chance(5) {
			s.sync()
			answers <- s.randomCall(func(path string) {
				answers <- reads(path)
				<-asked
			})
			<-asked
			continue
		}
		s.saveAll()
		s.sync()
		open := s.openFiles()
		answers <- s.randomCommand()
		<-asked
		// The editor loads what the command rewrote.
		for _, name := range open {
			if s.Close(name); s.tree()[name].content != "" && isFile(s.tree()[name]) {
				s.Open(name)
			}
		}
	}
	answers <- says("Done.")
	s.must(turn.Wait().Err)
	for _, event := range turn.Events(agentproto.EventToolCall, agentproto.EventToolResult) {
		if event.Result == nil {
			s.t.Log(event.Tool, string(event.Arguments))
		} else if !event.Result.OK {
			s.t.Log("    ", event.Result.Message)
		}
	}
	s.t.Log("open after the turn:", s.openFiles())
	return turn
}

// afterDryRun undoes or redoes, and checks that a dry run foretold the result and changed nothing.
func (s *story) afterDryRun(restore func(which) agentproto.UndoResult, params which) agentproto.UndoResult {
	s.t.Helper()
	start, dry := s.tree(), params
	dry.DryRun = true
	foretold := restore(dry)
	s.wantTree("after a dry run", start)
	result := restore(params)
	wantEqual(s.t, "the dry run", fmt.Sprint(foretold.Restored, foretold.Conflicts), fmt.Sprint(result.Restored, result.Conflicts))
	return result
}

func TestUndoAndRedoGiveBackEachTree(t *testing.T) {
	eachStory(t, func(s *story) {
		trees, turns := []tree{s.tree()}, []string(nil)
		for len(turns) < 3 || len(s.changes(which{})) == 0 {
			turns = append(turns, s.work(true, func() {}).TurnID)
			s.saveAll()
			trees = append(trees, s.tree())
		}
		for range 2 {
			for i, turn := range slices.Backward(turns) {
				s.wantConflicts(s.afterDryRun(s.undo, which{TurnID: turn}))
				s.saveAll()
				s.wantTree(fmt.Sprint("after undoing turn ", i), trees[i])
			}
			if s.chance(3) {
				s.desk = s.at(s.Restart())
			}
			for i, turn := range turns {
				s.wantConflicts(s.afterDryRun(s.redo, which{TurnID: turn}))
				s.saveAll()
				s.wantTree(fmt.Sprint("after redoing turn ", i), trees[i+1])
			}
			s.Close(s.oneOf(s.openFiles()...))
		}
	})
}

// typeSomewhere adds a word to a line, as a line or as a file, and returns it.
func (s *story) typeSomewhere() string {
	word, now := s.word("user"), s.tree()
	name := s.oneOf(now.names(isFile)...)
	content, isText := s.read(name)
	if !isText || !strings.Contains(content, "\n") || s.chance(6) {
		name = path.Join(s.oneOf(append(now.names(isDir), ".")...), fmt.Sprint("mine", s.words))
		s.WriteDisk(name, word+"\n")
		s.t.Log("the user makes", name)
		return word
	}
	lines := slices.Collect(strings.Lines(content))
	index := s.random.IntN(len(lines))
	at, typed := len(strings.Join(lines[:index], "")), word+s.oneOf("", text.EOL(content), text.EOL(content))
	wasOpen := s.isOpen(name)
	s.Type(name, func(string, int) text.Edit { return text.Edit{Start: at, End: at, New: typed} })
	if !wasOpen && s.chance(2) {
		s.Save(name)
		s.Close(name)
	} else if s.chance(3) {
		s.Save(name)
	}
	s.t.Logf("the user types %q on line %d of %s", typed, index, name)
	return word
}

func (s *story) everything() (all string) {
	for _, name := range s.tree().names(isFile) {
		content, _ := s.read(name)
		all += "\n--- " + name + "\n" + content
	}
	return all
}

// somePart picks a turn, one of its files or one of its hunks.
func (s *story) somePart(turns []string) which {
	part := which{TurnID: s.oneOf(turns...)}
	var uris, hunks []string
	for _, change := range s.changes(part) {
		uris = append(uris, change.URI)
		for _, hunk := range change.Hunks {
			hunks = append(hunks, hunk.ID)
		}
	}
	if s.chance(3) {
		part.URIs = []string{s.oneOf(uris...)}
	} else if s.chance(2) {
		part.HunkIDs = []string{s.oneOf(hunks...)}
	}
	return part
}

func TestNoWordOfTheUserIsLost(t *testing.T) {
	eachStory(t, func(s *story) {
		// Of the typed words, untouched are those that no call has removed.
		var typed, untouched, turns []string
		types := func() {
			if s.chance(2) {
				typed = append(typed, s.typeSomewhere())
				untouched = append(untouched, typed[len(typed)-1])
			}
		}
		review := func() {
			all := s.everything()
			untouched = slices.DeleteFunc(untouched, func(word string) bool { return !strings.Contains(all, word) })
		}
		for range 3 {
			turns = append(turns, s.work(false, func() { review(); types() }).TurnID)
			review()
		}
		check := func(verb string, part which, result agentproto.UndoResult) {
			s.t.Logf("%s %+v: %+v", verb, part, result)
			all := s.everything()
			for _, word := range untouched {
				wantEqual(s.t, "how often "+word+" is in"+all, strings.Count(all, word), 1)
			}
		}
		outOfOrder := s.random.IntN(2) * 6
		for range outOfOrder {
			types()
			if part := s.somePart(turns); s.chance(3) {
				check("redo", part, s.redo(part))
			} else {
				check("undo", part, s.undo(part))
			}
		}
		conflicts := 0
		for _, turn := range slices.Backward(turns) {
			types()
			result := s.afterDryRun(s.undo, which{TurnID: turn})
			check("undo", which{TurnID: turn}, result)
			conflicts += len(result.Conflicts)
		}
		// In order and with no conflict reported, the words that calls removed are back, and the agent's are gone.
		if all := s.everything(); conflicts+outOfOrder == 0 {
			wantIn(s.t, all, typed...)
			wantEqual(s.t, "the agent's words in"+all, strings.Count(all, "agent"), 0)
		}
	})
}
