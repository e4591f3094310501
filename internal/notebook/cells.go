package notebook

// The text of a notebook looks like the "percent" scripts that editors and models know:
//
//	# %% cell 1 [markdown]
//	# Sales
//	# %% cell 2 [code]
//	print(total)
//	#> 42

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/json"
	"agent-ls/internal/text"
)

const maxOutputBytes = 2 << 10

// markers start the lines of the text that are not a cell's source.
type markers struct{ header, output string }

// markers lengthens each marker until no line of source starts with it.
func (n *Notebook) markers() markers {
	unused := func(marker string) string {
		for slices.ContainsFunc(n.cells, func(c cell) bool { return strings.Contains("\n"+c.text(), "\n"+marker) }) {
			marker += marker[len(marker)-1:]
		}
		return marker
	}
	return markers{header: unused("# %%"), output: unused("#>")}
}

// Cells returns the notebook as text.
func (n *Notebook) Cells() string {
	var out strings.Builder
	marks := n.markers()
	for i, c := range n.cells {
		fmt.Fprintf(&out, "%s cell %d [%s]\n", marks.header, i+1, c.Type)
		if c.text() != "" {
			out.WriteString(c.text() + "\n")
		}
		for line := range strings.Lines(c.shownOutput()) {
			out.WriteString(marks.output + " " + line)
		}
	}
	return out.String()
}

// Legend tells a model how to edit the text that Cells returns.
func (n *Notebook) Legend() string {
	marks := n.markers()
	return fmt.Sprintf(`[Edit this notebook as shown. A line "%[1]s [code]" or "%[1]s [markdown]" adds a cell. "%s" marks saved output.]`,
		marks.header, marks.output)
}

type output struct {
	Text  multiline                  `json:"text"`
	Data  map[string]json.RawMessage `json:"data"`
	Name  string                     `json:"ename"`
	Value string                     `json:"evalue"`
}

// shownOutput returns the start of what the cell printed, in whole lines.
func (c cell) shownOutput() string {
	var shown strings.Builder
	for _, o := range c.Outputs {
		if s := strings.TrimRight(o.String(), "\n"); s != "" {
			shown.WriteString(text.WithEOL(s, "\n") + "\n")
		}
	}
	if shown.Len() > maxOutputBytes {
		return text.Cut(shown.String(), maxOutputBytes) + "\n[The rest of this output is left out.]\n"
	}
	return shown.String()
}

// String leaves out a traceback, and names data that is not plain text.
func (o output) String() string {
	if o.Name != "" {
		return o.Name + ": " + o.Value
	}
	shown := string(o.Text)
	for _, mediaType := range slices.Sorted(maps.Keys(o.Data)) {
		var plain multiline
		if mediaType != "text/plain" || json.Unmarshal(o.Data[mediaType], &plain) != nil {
			plain = multiline("[" + mediaType + "]")
		}
		shown += string(plain) + "\n"
	}
	return shown
}

// section is a cell as the text has it.
type section struct {
	// number is the one in its header, or 0.
	number      int
	cellType    string
	text        string
	keepsOutput bool
}

var headerType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(markdown|raw)\b`) })

func parseSections(cells string, marks markers) (sections []section, err error) {
	var sources [][]string
	for line := range strings.Lines(cells) {
		header, isHeader := strings.CutPrefix(line, marks.header)
		last := len(sections) - 1
		switch {
		case isHeader:
			s := section{cellType: codeCell}
			_, _ = fmt.Sscanf(header, " cell %d", &s.number) // A new cell has no number.
			if named := headerType().FindString(header); named != "" {
				s.cellType = named
			}
			sections, sources = append(sections, s), append(sources, nil)
		case last < 0 && strings.TrimSpace(line) == "":
		case last < 0:
			return nil, errors.New(`text comes before the first cell; start with a line "` + marks.header + ` [code]"`)
		case strings.HasPrefix(line, marks.output) && sections[last].cellType == codeCell:
			sections[last].keepsOutput = true
		default:
			sources[last] = append(sources[last], line)
		}
	}
	for i, lines := range sources {
		sections[i].text = strings.TrimRight(strings.Join(lines, ""), "\n")
	}
	return sections, nil
}
