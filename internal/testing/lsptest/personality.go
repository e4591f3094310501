package lsptest

import "agent-ls/internal/text"

// Personality is how an editor departs from the plain one, which checks versions, says so
// truthfully, reports each change before it answers, and dismisses every prompt.
type Personality struct {
	Name string
	Unit text.Unit
	// ClaimsStaleEdits answers "applied" for an edit that it dropped.
	ClaimsStaleEdits bool
	// ReportsLate sends didChange a moment after the answer, together with any keystrokes of that moment.
	ReportsLate bool
	// MergesChanges reports several changes as one replacement of the whole text.
	MergesChanges    bool
	NoFileOperations bool
	// NoPrompts answers window/showMessageRequest with an error; IgnoresPrompts never answers it.
	NoPrompts, IgnoresPrompts bool
}

// The real editors, as measured.
var (
	Neovim = Personality{Name: "Neovim", Unit: text.UTF8, ClaimsStaleEdits: true, ReportsLate: true}
	Helix  = Personality{Name: "helix", Unit: text.UTF8, NoPrompts: true}
	Eglot  = Personality{Name: "Eglot", Unit: text.UTF32, ReportsLate: true, MergesChanges: true, NoFileOperations: true, IgnoresPrompts: true}
	VSCode = Personality{Name: "code-server", ReportsLate: true}

	Personalities = []Personality{Neovim, Helix, Eglot, VSCode}
)

var encodingNames = map[text.Unit]string{text.UTF8: "utf-8", text.UTF16: "utf-16", text.UTF32: "utf-32"}
