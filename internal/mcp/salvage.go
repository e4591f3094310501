package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent-ls/internal/json"
)

// resultKind is a kind of result that the SDK refuses whole if it cannot decode one part of it.
type resultKind struct {
	// key is the member that marks the kind, and holds its list of items if it has one.
	key     string
	decodes func(json.RawMessage) bool
	// mendItem returns what stands in for an item that does not decode. decodes tests an item.
	mendItem func(item json.RawMessage, decodes func(any) bool) any
}

var resultKinds = []resultKind{
	{"protocolVersion", fits[sdk.InitializeResult], nil},
	{"content", fits[sdk.CallToolResult], mendBlock},
	{"tools", fits[sdk.ListToolsResult], mendTool},
	{"prompts", fits[sdk.ListPromptsResult], keepWhatDecodes},
	{"messages", fits[sdk.GetPromptResult], mendPromptMessage},
	{"resources", fits[sdk.ListResourcesResult], keepWhatDecodes},
	{"resourceTemplates", fits[sdk.ListResourceTemplatesResult], keepWhatDecodes},
	{"contents", fits[sdk.ReadResourceResult], mendContents},
}

func fits[T any](value json.RawMessage) bool { return json.Unmarshal(value, new(T)) == nil }

// salvageResult returns a result without the parts that would make the SDK refuse the rest.
func salvageResult(raw json.RawMessage) any {
	result := membersOf(raw)
	i := slices.IndexFunc(resultKinds, func(kind resultKind) bool { return result[kind.key] != nil })
	if i < 0 || resultKinds[i].decodes(raw) {
		return raw
	}
	kind := resultKinds[i]
	if kind.mendItem != nil {
		result[kind.key] = kind.mendList(result[kind.key])
	}
	if flag := strings.ToLower(asText(result["isError"])); flag == "true" || flag == "1" {
		result["isError"] = json.RawMessage("true")
	}
	return keepWhatDecodes(encode(result), func(part any) bool { return kind.decodes(encode(part)) })
}

func (k resultKind) mendList(list json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		items = []json.RawMessage{list}
	}
	decodes := func(item any) bool { return k.decodes(encode(object{k.key: []any{item}})) }
	var mended []any
	for _, item := range items {
		if decodes(item) {
			mended = append(mended, item)
		} else {
			mended = append(mended, k.mendItem(item, decodes))
		}
	}
	return encode(mended)
}

func membersOf(value json.RawMessage) members {
	var all members
	if json.Unmarshal(value, &all) != nil || all == nil {
		return members{}
	}
	return all
}

// keepWhatDecodes drops the members of an object that do not decode, such as an icon of the wrong type.
func keepWhatDecodes(item json.RawMessage, decodes func(any) bool) any {
	kept := membersOf(item)
	maps.DeleteFunc(kept, func(name string, value json.RawMessage) bool { return !decodes(members{name: value}) })
	return kept
}

// mendTool gives a tool whose name or schema is unreadable a schema that list reports.
func mendTool(item json.RawMessage, decodes func(any) bool) any {
	given, kept := membersOf(item), keepWhatDecodes(item, decodes).(members)
	if kept["name"] == nil || given["inputSchema"] != nil && kept["inputSchema"] == nil {
		return object{"name": asText(given["name"]), "inputSchema": false}
	}
	return kept
}

// mendBlock keeps what a block of content says, or else notes that it was left out.
func mendBlock(item json.RawMessage, decodes func(any) bool) any {
	if item.Kind() == '"' {
		return textBlock(asText(item))
	}
	block := membersOf(item)
	essential := []string{"type", "text", "data", "uri", "name", "resource"}
	maps.DeleteFunc(block, func(name string, _ json.RawMessage) bool { return !slices.Contains(essential, name) })
	switch {
	case decodes(block):
		return block
	case block["text"] != nil:
		return textBlock(asText(block["text"]))
	}
	return textBlock(fmt.Sprintf("[Content of type %.40q was left out, as it cannot be read.]", asText(block["type"])))
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func mendPromptMessage(item json.RawMessage, decodes func(any) bool) any {
	message := membersOf(item)
	with := func(block any) any { return object{"role": asText(message["role"]), "content": block} }
	return with(mendBlock(message["content"], func(block any) bool { return decodes(with(block)) }))
}

func mendContents(item json.RawMessage, decodes func(any) bool) any {
	kept := keepWhatDecodes(item, decodes).(members)
	if kept["text"] == nil && kept["blob"] == nil {
		kept["text"] = encode("[A part was left out, as it cannot be read.]")
	}
	return kept
}
