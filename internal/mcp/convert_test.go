package mcp

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/json"
)

func TestToolNamesAreLegalAndDistinct(t *testing.T) {
	legal := regexp.MustCompile(`^mcp_[a-zA-Z0-9_-]{1,60}$`)
	all := []string{"a", "a_b", "a.b", "a_", "笔记", "记录", strings.Repeat("s", 30), strings.Repeat("s", 90)}
	seen := map[string]bool{}
	for _, server := range all {
		for _, tool := range []string{"", "c", "_c", "b_c", "b.c", "加", "减", strings.Repeat("t", 50), strings.Repeat("t", 49) + "u"} {
			name := toolName(server, tool, all)
			if !legal.MatchString(name) || seen[name] {
				t.Errorf("%q of %q is %q", tool, server, name)
			}
			seen[name] = true
		}
	}
	// Approval rules hold these names, so they must not change between versions.
	if got := toolName("a_b", "get-sum", all) + " " + toolName("notes", "notes.add", all); got != "mcp_a_b_get-sum mcp_notes_notes_add_56a09219" {
		t.Error(got)
	}
}

func portable(source string) (json.RawMessage, error) {
	var input any
	if err := json.Unmarshal([]byte(source), &input); err != nil {
		return nil, err
	}
	return portableSchema(input)
}

func wantPortable(t *testing.T, schema json.RawMessage) {
	t.Helper()
	var top object
	if json.Unmarshal(schema, &top) != nil || top["type"] != "object" || top["properties"] == nil || top["anyOf"] != nil || top["$ref"] != nil {
		t.Errorf("not portable: %s", schema)
	}
}

func TestSchemasBecomePortable(t *testing.T) {
	for input, want := range map[string]string{
		`null`:              `{"properties":{}`,
		`{"type":"object"}`: `{"properties":{}`,
		`{"$schema":"x","properties":null,"required":null,"not":{}}`:                                     `{"properties":{}`,
		`{"properties":{"a":{"type":"array"},"$top":{}},"required":["a","a","gone"]}`:                    `{"properties":{"a":{"items":{},"type":"array"}},"required":["a"]`,
		`{"properties":{"a":{"type":"int","required":true,"minimum":0,"exclusiveMinimum":true}}}`:        `{"properties":{"a":{"minimum":0}}`,
		`{"properties":{"type":{"pattern":"(?!x)"},"b":true,"c":{"$ref":"http://x"}}}`:                   `{"properties":{"b":{},"c":{},"type":{"description":"(Must match (?!x))"}}`,
		`{"oneOf":[{"properties":{"a":{"const":1}},"required":["a"]},{"properties":{"a":{"const":2}}}]}`: `{"properties":{"a":{"anyOf":[{"const":1},{"const":2}]}}`,
		`{"$ref":"#/definitions/N","definitions":{"N":{"properties":{"n":{"$ref":"#/definitions/N"}}}}}`: `{"$defs":{"N":{"properties":{"n":{"$ref":"#/$defs/N"}}}},"properties":{"n":{"$ref":"#/$defs/N"}}`,
	} {
		if got, err := portable(input); err != nil || string(got) != want+`,"type":"object"}` {
			t.Errorf("%s: got %s, %v", input, got, err)
		}
	}
	for _, input := range []string{`"text"`, `{"type":"string"}`, `{"properties":{"a":{"description":"` + strings.Repeat("x", maxSchemaBytes) + `"}}}`} {
		if got, err := portable(input); err == nil {
			t.Errorf("%.40s became %.40s", input, got)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"$ref":"#/$defs/a","type":["object","null"],"properties":{"b":{"items":[1]}},"required":["b"]}}}`)
	f.Fuzz(func(t *testing.T, source string) {
		if schema, err := portable(source); err == nil {
			wantPortable(t, schema)
		}
	})
}

func FuzzMessageReader(f *testing.F) {
	const message = `{"jsonrpc":"2.0","method":"last"}` + "\n"
	f.Add("\ufeffready\r\n{}\n50%" + message + "[")
	f.Fuzz(func(t *testing.T, noise string) {
		got := string(must(io.ReadAll(newMessageReader(io.NopCloser(strings.NewReader(noise+"\n"+message)), new(server).newMender(), func() {}))))
		for line := range strings.Lines(got) {
			if !json.Valid([]byte(line)) {
				t.Errorf("passed on %q", line)
			}
		}
		if !strings.HasSuffix(got, message) {
			t.Errorf("lost the message: %q", got)
		}
	})
}

func FuzzMender(f *testing.F) {
	f.Add(`{"id":1,"result":{"content":[{"type":"x"},"NaN",NaN],"isError":1}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":[]}],"messages":3`)
	f.Fuzz(func(t *testing.T, answer string) {
		m := new(server).newMender()
		m.sent([]byte(`{"id":1,"method":"tools/call"}`))
		messages, _ := m.received([]byte(answer))
		for _, message := range messages {
			if _, err := jsonrpc.DecodeMessage(message); err != nil || bytes.ContainsRune(message, '\n') {
				t.Errorf("passed on %q: %v", message, err)
			}
		}
	})
}

func TestResultsAreBounded(t *testing.T) {
	png := &sdk.ImageContent{MIMEType: "image/jpeg", Data: []byte("\x89PNG\r\n\x1a\n")}
	content := []sdk.Content{
		&sdk.ImageContent{MIMEType: "image/svg+xml", Data: []byte("<svg/>")},
		&sdk.ImageContent{Data: append([]byte("GIF89a"), make([]byte, MaxImageBytes)...)},
		&sdk.AudioContent{}, &sdk.EmbeddedResource{},
	}
	for range MaxImages + 1 {
		content = append(content, png)
	}
	got := toResult(&sdk.CallToolResult{Content: append(content, &sdk.TextContent{Text: strings.Repeat("日", MaxTextBytes)})})
	wantWords(t, got.Text, "not a PNG", "too large", "neither text", "at most 8", "[Cut after")
	if len(got.Images) != MaxImages || got.Images[0].MediaType != "image/png" || len(got.Text) > MaxTextBytes+100 || !utf8.ValidString(got.Text) {
		t.Errorf("%d images, %d bytes", len(got.Images), len(got.Text))
	}
	if got := toResult(&sdk.CallToolResult{StructuredContent: object{"n": 1}}); got.Text != `{"n":1}` {
		t.Errorf("got %+v", got)
	}
}
