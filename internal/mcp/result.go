package mcp

import (
	"encoding/base64"
	standard "encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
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

// Result is a tool's answer. Text notes anything that was left out.
type Result struct {
	Text    string
	Images  []llm.Image
	IsError bool
}

func toResult(answer *sdk.CallToolResult) Result {
	result := Result{IsError: answer.IsError}
	var parts []string
	for _, content := range answer.Content {
		if part := result.add(content); part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		// The SDK decodes numbers as encoding/json's Number, which any other encoder would quote as a string.
		encoded, _ := jsonv2.Marshal(answer.StructuredContent, json.Options, jsonv2.WithMarshalers(jsonv2.MarshalFunc(unquoted)))
		parts = append(parts, string(encoded))
	}
	result.Text = strings.ToValidUTF8(strings.Join(parts, "\n"), "\ufffd")
	if total := len(result.Text); total > MaxTextBytes {
		result.Text = text.Cut(result.Text, MaxTextBytes)
		result.Text += fmt.Sprintf("\n[Cut after %d of %d bytes. Ask the tool for less at a time.]", len(result.Text), total)
	}
	return result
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
		switch resource := content.Resource; {
		case resource == nil:
			return ""
		case strings.HasPrefix(resource.MIMEType, "image/") && len(resource.Blob) > 0:
			return r.addImage(resource.Blob)
		case strings.HasPrefix(resource.MIMEType, "text/") || len(resource.Blob) == 0:
			return fmt.Sprintf("[Resource %s]\n%s%s", resource.URI, resource.Text, resource.Blob)
		default:
			return fmt.Sprintf("[Resource %s was left out: %d bytes of %s.]", resource.URI, len(resource.Blob), resource.MIMEType)
		}
	}
	return "[Content that is neither text nor an image was left out.]"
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
