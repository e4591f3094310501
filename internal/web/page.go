package web

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// MaxPageBytes is how much of a response is read, after it is decompressed.
const MaxPageBytes = 5 << 20

// The Markdown of a page can be far larger than its HTML, as each line repeats the indentation of its
// lists and quotes, and each row is as long as the longest. Past these bounds such elements become plain blocks.
const (
	maxNesting    = 10
	maxTableCells = 100_000
)

// Page is a response.
type Page struct {
	Status    int
	MediaType string
	// Text is Markdown for an HTML page. Binary holds the body where it is not text.
	Text   string
	Binary []byte
	// Cut says that the body went on beyond MaxPageBytes.
	Cut bool
}

func readPage(response *http.Response) (Page, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxPageBytes+1))
	if err != nil {
		return Page{}, err
	}
	page := Page{Status: response.StatusCode, Cut: len(body) > MaxPageBytes}
	body = body[:min(len(body), MaxPageBytes)]
	sniffed := http.DetectContentType(body)
	contentType := strings.ToLower(cmp.Or(response.Header.Get("Content-Type"), sniffed))
	page.MediaType, _, _ = strings.Cut(contentType, ";")
	if !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(page.MediaType, "text/") {
		page.Binary = body
		return page, nil
	}
	page.Text = decode(body, contentType)
	if strings.Contains(page.MediaType, "html") {
		page.Text, err = toMarkdown(page.Text)
	}
	return page, err
}

func decode(body []byte, contentType string) string {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// The library's last resort is Windows-1252, which it also picks for UTF-8 that starts with a kilobyte of ASCII.
	if !certain && name == "windows-1252" && utf8.Valid(body) {
		return string(body)
	}
	decoded, _ := encoding.NewDecoder().Bytes(body) // Decoders replace what is invalid.
	return string(decoded)
}

// toMarkdown leaves links relative, which saves many tokens. The model is told the page's URL.
func toMarkdown(source string) (string, error) {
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
