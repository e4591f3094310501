// Package textcall finds tool calls that a model wrote into the text of its reply, as happens when its server does not
// know the model's format for calls. [Parse] reads a reply that is nothing but calls, and [Attempted] notices the rest.
package textcall

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Parse returns the calls of a reply that holds nothing else, or nil. It reads only the forms that no prose is written
// in: <tool_call> around JSON, and <function=NAME> around <parameter=KEY> tags, with or without <tool_call> around it.
func Parse(reply string) (calls []llm.Call) {
	rest := strings.TrimSpace(reply)
	for rest != "" {
		body, isWrapped := strings.CutPrefix(rest, "<tool_call>")
		call, after, ok := cutFunction(strings.TrimSpace(body))
		if !ok && isWrapped {
			call, after, ok = cutJSON(body)
		}
		if !ok {
			return nil
		}
		call.ID = "call_" + rand.Text()
		calls = append(calls, call)
		// Servers often take one of the two outer tags for a special token, and drop it.
		rest = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(after), "</tool_call>"))
	}
	return calls
}

// HasTags reports whether a text has the tags that Parse reads.
func HasTags(text string) bool {
	return strings.Contains(text, "<tool_call>") || strings.Contains(text, "<function=")
}

// cutJSON reads {"name": NAME, "arguments": {...}}, up to the closing tag.
func cutJSON(text string) (call llm.Call, rest string, ok bool) {
	body, rest, _ := strings.Cut(text, "</tool_call>")
	var written struct {
		Name       string          `json:"name"`
		Arguments  json.RawMessage `json:"arguments"`
		Parameters json.RawMessage `json:"parameters"`
	}
	if json.CheckSize([]byte(body)) != nil || json.Unmarshal([]byte(body), &written) != nil {
		return call, "", false
	}
	if written.Arguments == nil {
		written.Arguments = written.Parameters
	}
	return llm.Call{Name: written.Name, Arguments: string(written.Arguments)}, rest, written.Name != "" && written.Arguments != nil
}

var (
	functionTag  = lazily(`^<function=([^<>\s]+)>\s*`)
	parameterTag = lazily(`(?s)^<parameter=([^<>\s]+)>\n?(.*?)\n?</parameter>\s*`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// cutFunction reads <function=NAME><parameter=KEY>VALUE</parameter></function>. The form has no types, so every value
// is a string, which the tool converts as its schema says.
func cutFunction(text string) (call llm.Call, rest string, ok bool) {
	function := functionTag().FindStringSubmatch(text)
	if function == nil {
		return call, "", false
	}
	rest = text[len(function[0]):]
	arguments := map[string]string{}
	for {
		parameter := parameterTag().FindStringSubmatch(rest)
		if parameter == nil {
			break
		}
		if strings.Contains(parameter[2], "<parameter=") {
			return call, "", false // A closing tag is missing, so the value has swallowed the next parameter.
		}
		arguments[parameter[1]], rest = parameter[2], rest[len(parameter[0]):]
	}
	rest, isClosed := strings.CutPrefix(rest, "</function>")
	encoded, err := json.Marshal(arguments)
	return llm.Call{Name: function[1], Arguments: string(encoded)}, rest, isClosed && err == nil
}
