package workspace

import (
	"slices"
	"strings"
	"unicode"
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

// withDrive turns the ways in which Git Bash, Cygwin and URIs write a path on Windows, such as /c/src, into C:/src.
// The model copies them from the output of commands.
func withDrive(name string, windows bool) string {
	rest, isRooted := strings.CutPrefix(strings.TrimPrefix(name, "/cygdrive"), "/")
	drive, below, _ := strings.Cut(rest, "/")
	drive = strings.TrimSuffix(drive, ":")
	if !windows || !isRooted || len(drive) != 1 || !unicode.IsLetter(rune(drive[0])) {
		return name
	}
	return strings.ToUpper(drive) + ":/" + below
}
