package lsptest

import (
	"fmt"
	"strings"
	"testing"
)

// Swap is the arguments of file_edit, for pairs of an old and a new text.
func Swap(path string, pairs ...string) Args {
	var edits []Args
	for i := 0; i < len(pairs); i += 2 {
		edits = append(edits, Args{"old_text": pairs[i], "new_text": pairs[i+1]})
	}
	return Args{"path": path, "edits": edits}
}

// WantIn checks that a value, as printed, holds every part.
func WantIn(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if printed := fmt.Sprintf("%+v", got); !strings.Contains(printed, part) {
			t.Fatalf("%q is missing from:\n%s", part, printed)
		}
	}
}

// WantNotIn checks that a value, as printed, holds none of the parts.
func WantNotIn(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if printed := fmt.Sprintf("%+v", got); strings.Contains(printed, part) {
			t.Fatalf("%q must not be in:\n%s", part, printed)
		}
	}
}
