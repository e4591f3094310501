package workspace

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// plainOnWindows refuses what Windows would read as another file: devices, alternate streams,
// names whose final dot or space it drops (".git." is ".git"), and short names ("GIT~1").
func plainOnWindows(name string) bool {
	if len(name) >= 2 && name[1] == ':' {
		name = name[2:]
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part == "." || part == ".." {
			continue
		}
		stem, _, _ := strings.Cut(strings.ToUpper(part), ".")
		stem = strings.TrimRight(stem, " ")
		numbered := strings.TrimRight(stem, "0123456789")
		switch {
		case strings.ContainsAny(part, `:<>"|?*`), strings.TrimRight(part, ". ") != part,
			slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem),
			utf8.RuneCountInString(stem) == 4 && slices.Contains([]string{"COM", "LPT"}, strings.TrimRight(numbered, "¹²³")),
			len(stem) <= 8 && numbered != stem && strings.HasSuffix(numbered, "~"):
			return false
		}
	}
	return true
}
