package text

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"
)

func TestLineEnds(t *testing.T) {
	for s, want := range map[string]string{"": "\n", "a\rb": "\n", "a\r\n": "\r\n", "\r\n\r\n\n": "\r\n", "\r\n\n\n": "\n"} {
		if got := EOL(s); got != want {
			t.Errorf("EOL(%q) = %q", s, got)
		}
	}
	if got := WithEOL("a\r\nb\nc\rd", "\r\n"); got != "a\r\nb\r\nc\rd" {
		t.Errorf("got %q", got)
	}
}

func TestFingerprint(t *testing.T) {
	for s, same := range map[string]bool{"a\nb\n": true, bom + "a\r\nb\r\n": true, "a\nb\n\n": false, "ab": false, "a\rb": false} {
		if (Fingerprint(s) == Fingerprint("a\nb")) != same {
			t.Errorf("%q: want same = %v", s, same)
		}
	}
	r := seeded()
	for range 100 {
		s := randomText(r, pick(r, 5, 60_000), "a", "\r", "\n", "\r\n")
		if Fingerprint(s) != sha256.Sum256([]byte(strings.TrimSuffix(WithEOL(s, "\n"), "\n"))) {
			t.Fatalf("wrong sum for %.60q", s)
		}
	}
}

func TestNarrow(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want []Edit
	}{
		{"same", "same", nil},
		{"a big cat", "a fat cat", []Edit{{2, 5, "fat"}}},
		{"aa", "aaa", []Edit{{2, 2, "a"}}},
		{"xéx", "xèx", []Edit{{1, 3, "è"}}},
		{"xéx", "xĩx", []Edit{{1, 3, "ĩ"}}},
		{"a\r\nb", "a\nb", []Edit{{1, 3, "\n"}}},
		{"a\nb", "a\r\nb", []Edit{{1, 2, "\r\n"}}},
	} {
		if got := Narrow(c.a, []Edit{{0, len(c.a), c.b}}); !slices.Equal(got, c.want) {
			t.Errorf("%q to %q: %#v", c.a, c.b, got)
		}
	}
}

func TestCut(t *testing.T) {
	for limit, want := range map[int]string{-1: "", 0: "", 1: "a", 4: "a", 5: "a😀", 99: "a😀b"} {
		if got := Cut("a😀b", limit); got != want {
			t.Errorf("Cut(%d) = %q", limit, got)
		}
	}
}

func TestPrintable(t *testing.T) {
	got := Printable("é\t\x1b[2J\r\nx\ry\x7f\u009b\x9b\u202e\u2066😀")
	if want := "é\t" + `\x1b[2J` + "\n" + `x\x0dy\x7f\u009b\x9b\u202e\u2066😀`; got != want {
		t.Errorf("got %q", got)
	}
}

func BenchmarkFingerprint5MB(b *testing.B) {
	s := strings.Repeat("a line of the usual length in a program\r\n", 128_000)
	for b.Loop() {
		Fingerprint(s)
	}
}
