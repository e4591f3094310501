package lsp

import "strings"

// quirk is a way in which an editor departs from the protocol, or needs more care than it asks for.
type quirk int

const (
	// A CR with no LF after it is shown as ^M, though the protocol says that it ends a line.
	loneCRIsText quirk = 1 << iota
	// The exception to loneCRIsText: a document that ends in a CR was loaded with CR line ends.
	detectsCRFiles
	// An edit for version 0 is applied with no check of the version.
	skipsCheckOfVersionZero
	// Lines that are added at the very end of a document get an extra empty line after them.
	addsLineAfterAppend
	// A request's handler never learns its id, so $/cancelRequest cannot withdraw a question.
	cannotMatchCancellation
	// All waiting messages are handled in one go, so a burst of thousands freezes the editor for seconds.
	freezesOnBursts
	// The cursor is a selection of one character.
	cursorSelectsCharacter
	// Every buffer holds LF line ends, so a CRLF in an edit is saved as CR CR LF.
	holdsOnlyLF
)

// knownQuirks has a row for each quirk of each editor. An editor is named as in its clientInfo.
var knownQuirks = []struct {
	editor, seenIn string
	quirk          quirk
}{
	{"Neovim", "0.12.2", loneCRIsText},
	{"Neovim", "0.12.2", detectsCRFiles},
	{"Neovim", "0.12.2", skipsCheckOfVersionZero},
	{"Neovim", "0.12.2", addsLineAfterAppend},
	{"Neovim", "0.12.2", cannotMatchCancellation},
	{"Neovim", "0.12.2", freezesOnBursts},
	{"helix", "25.07.1", loneCRIsText},
	{"helix", "25.07.1", cursorSelectsCharacter},
	{"Eglot", "1.17.30", loneCRIsText},
	{"Eglot", "1.17.30", holdsOnlyLF},
}

func quirksOf(editor string) (all quirk) {
	for _, row := range knownQuirks {
		if strings.EqualFold(row.editor, editor) {
			all |= row.quirk
		}
	}
	return all
}

func (c *client) has(q quirk) bool { return c.quirks&q != 0 }
