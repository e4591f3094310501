package pathmatch

import (
	"slices"
	"testing"
)

func TestBestFirst(t *testing.T) {
	paths := WithFolders([]string{"docs/remain.md", "src/Main.go", "main.go", "m/a/i/n.txt", "other.go"})
	if got, want := Best(paths, "main", 10), []string{"main.go", "src/Main.go", "docs/remain.md", "m/a/i/n.txt"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Best(paths, "", 3), []string{"docs/", "m/", "main.go"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
