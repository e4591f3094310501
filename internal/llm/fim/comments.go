package fim

import (
	"cmp"
	"path"
	"strings"
)

// asComments writes pieces as comments in the language of the named file, for a format that has no field for them.
func asComments(name string, pieces []Piece) string {
	if len(pieces) == 0 {
		return ""
	}
	opener, closer := commentMarks(name)
	var out strings.Builder
	write := func(line string) { out.WriteString(opener + " " + line + closer + "\n") }
	for _, piece := range pieces {
		write("From " + piece.Name + ":")
		for line := range strings.Lines(piece.Text) {
			write(strings.TrimSuffix(line, "\n"))
		}
		out.WriteString("\n")
	}
	write("File " + name + ":")
	return out.String()
}

func commentMarks(name string) (opener, closer string) {
	switch strings.ToLower(cmp.Or(path.Ext(name), path.Base(name))) {
	case ".py", ".pyi", ".rb", ".sh", ".bash", ".zsh", ".fish", ".pl", ".r", ".jl", ".ex", ".exs", ".nix", ".ps1", ".tf",
		".toml", ".yaml", ".yml", ".cmake", ".mk", "makefile", "dockerfile":
		return "#", ""
	case ".lua", ".sql", ".hs", ".elm":
		return "--", ""
	case ".el", ".lisp", ".clj", ".scm", ".ini":
		return ";;", ""
	case ".tex", ".erl":
		return "%", ""
	case ".vim":
		return `"`, ""
	case ".html", ".xml", ".md", ".vue", ".svelte":
		return "<!--", " -->"
	case ".css":
		return "/*", " */"
	case ".ml", ".mli":
		return "(*", " *)"
	}
	return "//", ""
}
