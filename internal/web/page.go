package web

import (
	"cmp"
	"io"
	"net/http"
	"strings"

	"agent-ls/internal/text"
)

// MaxPageBytes is how much of a response is read, after it is decompressed.
const MaxPageBytes = 5 << 20

// Page is a response.
type Page struct {
	Status    int
	MediaType string
	// Text is Markdown for an HTML page. Binary holds the body where it is not text.
	Text   string
	Binary []byte
	// Cut says that the body went on beyond MaxPageBytes, or maxTags.
	Cut bool
}

func readPage(response *http.Response) (Page, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxPageBytes+1))
	if err != nil {
		return Page{}, err
	}
	page := Page{Status: response.StatusCode, Cut: len(body) > MaxPageBytes}
	sniffed := http.DetectContentType(body)
	contentType := strings.ToLower(cmp.Or(response.Header.Get("Content-Type"), sniffed))
	page.MediaType, _, _ = strings.Cut(contentType, ";")
	if !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(page.MediaType, "text/") {
		page.Binary = body
		return page, nil
	}
	if page.Cut {
		// Half a character at the end would make UTF-8 look like another encoding.
		body = []byte(text.Cut(string(body), MaxPageBytes))
	}
	// This reads Unicode and Windows-1252. Tables for the other encodings, which few pages
	// still use, would add 0.7 MiB to the memory of every idle server.
	page.Text, _, err = text.Decode(body)
	if err != nil {
		page.Binary = body
		return page, nil
	}
	if strings.Contains(page.MediaType, "html") {
		source, isCut := withFewerTags(page.Text)
		page.Cut = page.Cut || isCut
		page.Text, err = toMarkdown(source)
	}
	return page, err
}
