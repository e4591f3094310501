package mirror

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

func inline(work func()) { work() }

// positionOf is the simple model of an editor: it counts through a string.
func positionOf(content []string, index int, unit text.Unit) (at text.Position) {
	for _, piece := range content[:index] {
		if strings.HasSuffix(piece, "\n") {
			at = text.Position{Line: at.Line + 1}
			continue
		}
		at.Character += [...]int{text.UTF8: len(piece), text.UTF16: len(utf16.Encode([]rune(piece))), text.UTF32: 1}[unit]
	}
	return at
}

func TestMirrorFollowsRandomEdits(t *testing.T) {
	t.Parallel()
	alphabet := []string{"a", "a", "b", " ", "é", "è", "\u0308", "語", "😀", "😁", "\n", "\r\n"}
	for seed := range uint64(60) {
		random, unit := rand.New(rand.NewPCG(seed, 2)), text.Unit(seed%3)
		generate := func(most int) (pieces []string) {
			for range random.IntN(most + 1) {
				pieces = append(pieces, alphabet[random.IntN(len(alphabet))])
			}
			return pieces
		}
		const uri = "untitled:1"
		w, content := New(nil, unit, inline), generate(1500)
		w.DidOpen(uri, 0, strings.Join(content, ""), true)
		for version := int32(1); version <= 60; version++ {
			var changes []ContentChange
			for range 1 + random.IntN(3) {
				start, typed := random.IntN(len(content)+1), generate(6)
				end := min(start+random.IntN(6), len(content))
				replaced := text.Range{Start: positionOf(content, start, unit), End: positionOf(content, end, unit)}
				if end == len(content) || strings.HasSuffix(content[end], "\n") {
					replaced.End.Character += 99
				}
				content = append(content[:start:start], append(typed, content[end:]...)...)
				if changes = append(changes, ContentChange{&replaced, strings.Join(typed, "")}); random.IntN(20) == 0 {
					changes[len(changes)-1] = ContentChange{Text: strings.Join(content, "")}
				}
			}
			if err := w.DidChange(uri, version, changes); err != nil {
				t.Fatal(err)
			}
			if latest := w.Latest(uri); latest.Text.String() != strings.Join(content, "") || latest.Version != version {
				t.Fatalf("seed %d: the mirror went astray at version %d, with %+v", seed, version, changes)
			}
		}
	}
}

func TestRangeFollowsTyping(t *testing.T) {
	t.Parallel()
	for later, want := range map[string]string{
		"0 one [two] three": "[two]", "one x[two] three": "[two]", "one [two]x three": "[two]", "one [twelve] three": "[twelve]", "one  three": "",
	} {
		w := New(nil, text.UTF16, inline)
		w.DidOpen("untitled:1", 0, "one [two] three", false)
		pinned := w.Latest("untitled:1")
		if err := w.DidChange("untitled:1", 1, []ContentChange{{Text: later}}); err != nil {
			t.Fatal(err)
		}
		_, start, end := pinned.Follow(4, 9)
		carriedStart, carriedEnd := workspace.Carry("one [two] three", later, 4, 9)
		if later[start:end] != want || later[carriedStart:carriedEnd] != want {
			t.Errorf("in %q: followed to %q and carried to %q, want %q", later, later[start:end], later[carriedStart:carriedEnd], want)
		}
	}
}

func BenchmarkKeystrokeIn5MB(b *testing.B) {
	w := New(nil, text.UTF16, inline)
	w.DidOpen("untitled:1", 0, strings.Repeat("a line of some forty characters, é too.\n", 128_000), false)
	at := text.Position{Line: 64_000, Character: 20}
	for b.Loop() {
		at.Line = (at.Line + 7919) % 128_000
		if err := w.DidChange("untitled:1", 1, []ContentChange{{&text.Range{Start: at, End: at}, "x"}}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDidSaveLeavesReadingTheFileToTheBackground(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "a.txt")
	uri := workspace.FileURI(file)
	var queued []func()
	m := New(nil, text.UTF8, func(work func()) { queued = append(queued, work) })
	m.DidOpen(uri, 1, "typed\n", true)
	m.DidSave(uri)

	// Had DidSave read the file, it would have found none, and the file that appears now would count as rewritten.
	if err := os.WriteFile(file, []byte("typed\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, work := range queued {
		work()
	}
	if doc := m.docs[uri]; doc.pendingRead != nil || !doc.file.exists() {
		t.Fatalf("after the background work, the document is %+v", doc)
	}
}
