package shell

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// capture writes text in pieces of a size, and takes a batch after each.
func capture(text string, size int) (kept, streamed string, truncated bool) {
	o := &output{streaming: true}
	var batches strings.Builder
	for ; text != ""; text = text[min(size, len(text)):] {
		_, _ = o.Write([]byte(text[:min(size, len(text))]))
		batches.WriteString(o.nextBatch())
	}
	o.finish()
	kept, truncated = o.text()
	return kept, batches.String() + o.nextBatch(), truncated
}

func TestOutputIsPlainText(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\tok\n": "red\tok\n",
		"a\r\nb\r\r\n":               "a\nb\n",
		"10%\r50%\r100%\ndone":       "100%\ndone",
		"spin\x1b[1G\x1b[0Kend\n":    "end\n",
		"last\r":                     "last",
		"\x1b]0;title\aa\x1b]8;;http://x\x1b\\b\x1b(Bc": "abc",
		"\x1b]never closed\nnext":                       "\nnext",
		"caf\xe9 日本\x00\a\u009b\xe6":                    "caf\ufffd 日本\ufffd",
		strings.Repeat("é", (headBytes+tailBytes)/2-1):  strings.Repeat("é", (headBytes+tailBytes)/2-1),
	} {
		for _, size := range []int{1, 1 << 20} {
			if got, _, truncated := capture(input, size); got != want || truncated {
				t.Errorf("%.40q in pieces of %d: got %.40q, want %.40q", input, size, got, want)
			}
		}
	}
}

func TestProgressBarStreamsOnlyItsEnds(t *testing.T) {
	if _, got, _ := capture("0%"+strings.Repeat("\r50%", 1000)+"\r100%\n...", 1); got != "0%\n100%\n..." {
		t.Errorf("got %q", got)
	}
}

func TestEndlessOutputTakesBoundedMemory(t *testing.T) {
	for _, piece := range []string{"y\n", "日", "\x1b]", "x\r"} {
		o := &output{streaming: true}
		for range 50 {
			_, _ = o.Write([]byte(strings.Repeat(piece, 20_000)))
		}
		if held := cap(o.head) + cap(o.tail) + cap(o.line) + cap(o.batch); held > 2*MaxStreamBytes {
			t.Errorf("%q: holds %d bytes", piece, held)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("\x1b[31m日本\r\xff\b\n", uint8(1), uint16(1))
	f.Add("日本語", uint8(200), uint16(9000))
	f.Fuzz(func(t *testing.T, input string, size uint8, times uint16) {
		input = strings.Repeat(input, min(int(times), 100_000/(len(input)+1)))
		kept, streamed, _ := capture(input, int(size)+1)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if len(kept) > MaxOutputBytes || !utf8.ValidString(kept) || !utf8.ValidString(streamed) || strings.ContainsFunc(kept+streamed, control) {
			t.Errorf("kept %q, streamed %q", kept, streamed)
		}
	})
}
