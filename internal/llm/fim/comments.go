package fim

import (
	"cmp"
	"path"
	"strings"
)

// prefixWithComments puts the pieces before the prefix, as comments, for a format that has no field for them.
func (p Prompt) prefixWithComments() string {
	if len(p.Pieces) == 0 {
		return p.Prefix
	}
	opener, closer := commentMarks(p.Name)
	size := len(p.Prefix)
	for _, piece := range p.Pieces {
		size += 2 * len(piece.Text) // This leaves room for the marks.
	}
	var out strings.Builder
	out.Grow(size)
	write := func(line string) {
		for _, part := range [...]string{opener, " ", line, closer, "\n"} {
			out.WriteString(part)
		}
	}
	for _, piece := range p.Pieces {
		write("From " + piece.Name + ":")
		for line := range strings.Lines(piece.Text) {
			write(strings.TrimSuffix(line, "\n"))
		}
		out.WriteString("\n")
	}
	write("File " + p.Name + ":")
	out.WriteString(p.Prefix)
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
