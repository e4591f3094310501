package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	standard "encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/text"
)

const (
	// MaxTextBytes bounds Result.Text, apart from a last line that says it was cut.
	MaxTextBytes = 100 << 10
	// MaxImages bounds the images of one result.
	MaxImages = 8
	// MaxImageBytes bounds an image in base64, as the strictest provider does.
	MaxImageBytes = 5 << 20
)

// Result is a tool's answer, a resource or a prompt. Text notes anything that was left out.
type Result struct {
	Text    string
	Images  []llm.Image
	IsError bool
}

func toResult(answer *sdk.CallToolResult) Result {
	result := Result{IsError: answer.IsError}
	var parts []string
	for _, content := range answer.Content {
		parts = append(parts, result.add(content))
	}
	if answer.StructuredContent != nil {
		// The SDK decodes numbers as encoding/json's Number, which any other encoder would quote as a string.
		data, _ := jsonv2.Marshal(answer.StructuredContent, json.Options, jsonv2.WithMarshalers(jsonv2.MarshalFunc(unquoted)))
		if !repeats(parts, data) {
			parts = append(parts, string(data))
		}
	}
	result.setText(parts, " Ask the tool for less at a time.")
	return result
}

// setText joins the parts that are not empty. advice says how to get what has to be cut.
func (r *Result) setText(parts []string, advice string) {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	r.Text = strings.ToValidUTF8(strings.Join(parts, "\n"), "\ufffd")
	if total := len(r.Text); total > MaxTextBytes {
		r.Text = text.Cut(r.Text, MaxTextBytes)
		r.Text += fmt.Sprintf("\n[Cut after %d of %d bytes.%s]", len(r.Text), total, advice)
	}
}

// repeats reports whether structured data says nothing beyond the text. The protocol asks servers to send it as text too.
func repeats(texts []string, data json.RawMessage) bool {
	if data.Kind() == 'n' || slices.ContainsFunc(texts, func(s string) bool { return holds(s, data) }) {
		return true
	}
	// Python's SDK wraps a value that is not an object in "result", and sends a list as one text for each item.
	wrapper := membersOf(data)
	value := wrapper["result"]
	if len(wrapper) != 1 || value == nil {
		return false
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && len(items) > 0 && slices.EqualFunc(texts, items, holds) {
		return true
	}
	return slices.ContainsFunc(texts, func(s string) bool { return holds(s, value) })
}

// holds reports whether a text is a value, in any layout. An object may also stand among other words, or in a code block.
func holds(s string, value json.RawMessage) bool {
	if value.Kind() == '"' && s == asText(value) {
		return true
	}
	if start, end := strings.IndexByte(s, '{'), strings.LastIndexByte(s, '}'); value.Kind() == '{' && 0 <= start && start < end {
		s = s[start : end+1]
	}
	written, wanted := json.RawMessage(strictJSON([]byte(s))), value.Clone()
	exact := jsontext.CanonicalizeRawInts(false) // Large ids would be rounded.
	return written.Canonicalize(exact) == nil && wanted.Canonicalize(exact) == nil && bytes.Equal(written, wanted)
}

func unquoted(number standard.Number) ([]byte, error) { return []byte(number), nil }

// add puts an image into the result. For any other content it returns the text to show the model.
func (r *Result) add(content sdk.Content) string {
	switch content := content.(type) {
	case *sdk.TextContent:
		return content.Text
	case *sdk.ImageContent:
		return r.addImage(content.Data)
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[Resource %s: %s] %s", content.URI, content.Name, content.Description))
	case *sdk.EmbeddedResource:
		return r.addResource(content.Resource, true)
	}
	return "[Content that is neither text nor an image was left out.]"
}

// addResource is add for the contents of a resource. withURI puts a line that names it before its text.
func (r *Result) addResource(resource *sdk.ResourceContents, withURI bool) string {
	switch {
	case resource == nil:
		return ""
	case len(resource.Blob) > 0 && strings.HasPrefix(http.DetectContentType(resource.Blob), "image/"):
		return r.addImage(resource.Blob)
	case !strings.HasPrefix(resource.MIMEType, "text/") && !isText(resource.Blob):
		return fmt.Sprintf("[Resource %s was left out: %d bytes of %s.]", resource.URI, len(resource.Blob), cmp.Or(resource.MIMEType, "binary data"))
	case withURI:
		return fmt.Sprintf("[Resource %s]\n%s%s", resource.URI, resource.Text, resource.Blob)
	}
	return resource.Text + string(resource.Blob)
}

func isText(data []byte) bool {
	return utf8.Valid(data) && strings.HasPrefix(http.DetectContentType(data), "text/")
}

func (r *Result) addImage(data []byte) string {
	// A provider refuses an image whose bytes are not of the type that it claims.
	mediaType := http.DetectContentType(data)
	switch {
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return "[An image was left out: it is not a PNG, JPEG, GIF or WebP.]"
	case base64.StdEncoding.EncodedLen(len(data)) > MaxImageBytes:
		return fmt.Sprintf("[An image of %d bytes was left out as too large: the limit is %d MiB in base64. Ask for a smaller one.]",
			len(data), MaxImageBytes>>20)
	case len(r.Images) == MaxImages:
		return fmt.Sprintf("[An image was left out: a result holds at most %d.]", MaxImages)
	}
	r.Images = append(r.Images, llm.Image{MediaType: mediaType, Data: base64.StdEncoding.EncodeToString(data)})
	return ""
}
