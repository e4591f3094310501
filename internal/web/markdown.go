package web

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxTags bounds the memory for converting a page, at about half a kilobyte for each.
const maxTags = 250_000

// The Markdown of a page can be far larger than its HTML, as each line repeats the indentation of its
// lists and quotes, and each row is as long as the longest. Past these bounds such elements become plain blocks.
const (
	maxNesting    = 10
	maxTableCells = 100_000
)

// The HTML parser opens each unclosed formatting element again in every later paragraph, so a small page could
// take gigabytes. These elements are therefore parsed under other names, which simplify changes back.
const renamed = "inline-"

var formattingTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(/?)((?i:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>])`)
})

// withFewerTags cuts a page after maxTags, and reports whether it had more.
func withFewerTags(source string) (string, bool) {
	parts := strings.SplitAfterN(source, "<", maxTags+2)
	if len(parts) <= maxTags+1 {
		return source, false
	}
	return source[:len(source)-len(parts[maxTags+1])-1], true
}

// toMarkdown leaves links relative, which saves many tokens. The model is told the page's URL.
func toMarkdown(source string) (string, error) {
	source = formattingTag().ReplaceAllString(source, "<${1}"+renamed+"${2}")
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	simplify(document, 0)
	tables := table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve))
	markdown, err := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables)).ConvertNode(document)
	return string(markdown), err
}

// simplify takes out what would cost many tokens and say nothing. nesting counts the lists, quotes and tables around node.
func simplify(node *html.Node, nesting int) {
	if name, isRenamed := strings.CutPrefix(node.Data, renamed); isRenamed && node.Type == html.ElementNode {
		node.DataAtom, node.Data = atom.Lookup([]byte(name)), name
	}
	switch node.DataAtom {
	case atom.Blockquote, atom.Ul, atom.Ol, atom.Table:
		nesting++
		if nesting > maxNesting || node.DataAtom == atom.Table && cellsIn(node) > maxTableCells {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	}
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool {
		isWideSpan := (a.Key == "colspan" || a.Key == "rowspan") && len(a.Val) > 1
		return isWideSpan || strings.HasPrefix(a.Val, "data:")
	})
	for _, child := range slices.Collect(node.ChildNodes()) {
		if child.DataAtom == atom.Svg || child.DataAtom == atom.Template {
			node.RemoveChild(child)
		} else {
			simplify(child, nesting)
		}
	}
}

// cellsIn returns a table's rows times the cells of its longest row.
func cellsIn(table *html.Node) int {
	rows, longest := 0, 0
	for node := range table.Descendants() {
		if node.DataAtom == atom.Tr {
			rows, longest = rows+1, max(longest, len(slices.Collect(node.ChildNodes())))
		}
	}
	return rows * longest
}
