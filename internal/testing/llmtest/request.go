package llmtest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// Request is what the model was sent, the same in every format.
type Request struct {
	API, Model string
	System     string
	Tools      []llm.Tool
	// Messages has one RoleTool message for all the results of a step. Only Anthropic's format
	// carries Result.IsError, and Chat Completions moves a result's images to a user message.
	Messages []llm.Message
	Header   http.Header
	Raw      json.RawMessage

	// signed is what Anthropic's next signature covers.
	signed string
}

// Contains says whether the system prompt or any text, call or result holds the text.
func (r Request) Contains(text string) bool {
	return strings.Contains(r.System, text) || slices.ContainsFunc(r.Messages, func(m llm.Message) bool {
		return strings.Contains(m.Text, text) ||
			slices.ContainsFunc(m.Calls, func(call llm.Call) bool { return strings.Contains(call.Arguments, text) }) ||
			slices.ContainsFunc(m.Results, func(result llm.Result) bool { return strings.Contains(result.Text, text) })
	})
}

// Last returns the newest message.
func (r Request) Last() llm.Message {
	if len(r.Messages) == 0 {
		return llm.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Results returns every tool result, oldest first.
func (r Request) Results() (results []llm.Result) {
	for _, m := range r.Messages {
		results = append(results, m.Results...)
	}
	return results
}

// Tokens is the request's size, at four bytes a token.
func (r Request) Tokens() int { return len(r.Raw) / 4 }

// format is one wire format, from the server's side.
type format interface {
	// parse fills in the request, and says why a real server would refuse it.
	parse(r *Request, body object) error
	overflow(tokens, limit int) string
	failure(message string) object
	stream(out *reply)
}

type object = map[string]any

func parse(f format, r *Request) error {
	var body object
	if !utf8.Valid(r.Raw) || json.Unmarshal(r.Raw, &body) != nil {
		return errors.New("the body is not valid JSON")
	}
	r.Model = str(body["model"])
	if err := f.parse(r, body); err != nil {
		return err
	}
	switch {
	case r.Model == "" || body["stream"] != true || len(r.Messages) == 0:
		return errors.New("model, stream and at least one message are required")
	case body["temperature"] != nil || body["top_p"] != nil:
		return errors.New("sampling parameters are not supported")
	case body["tool_choice"] != nil:
		return errors.New("this tool_choice is not supported")
	}
	return errors.Join(checkTools(r.Tools), checkImages(r.Messages))
}

func checkTools(tools []llm.Tool) error {
	seen := map[string]bool{}
	for i, tool := range tools {
		var schema struct{ Type any }
		switch {
		case !isName(tool.Name):
			return fmt.Errorf("tools.%d.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'", i)
		case seen[tool.Name]:
			return errors.New("tools: Tool names must be unique")
		case json.Unmarshal(tool.Schema, &schema) != nil || schema.Type != "object":
			return fmt.Errorf("tools.%d.input_schema.type: Input should be 'object'", i)
		}
		seen[tool.Name] = true
	}
	return nil
}

func checkImages(messages []llm.Message) error {
	for _, m := range messages {
		images := slices.Clone(m.Images)
		for _, result := range m.Results {
			images = append(images, result.Images...)
		}
		for _, image := range images {
			knownType := slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, image.MediaType)
			if !knownType || image.Data == "" || len(image.Data) > 10<<20 {
				return errors.New("an image must be JPEG, PNG, GIF or WebP, of at most 10 MB")
			}
		}
	}
	return nil
}

// checkCalls requires that the message after each call has exactly one result for it. unanswered and stray are the
// provider's error messages for a call without a result, and for a result without a call.
func checkCalls(messages []llm.Message, unanswered, stray string, validID func(string) bool) error {
	seen := map[string]bool{}
	var open []string
	for _, m := range append(slices.Clip(messages), llm.Message{}) {
		for _, result := range m.Results {
			at := slices.Index(open, result.CallID)
			if at < 0 {
				return fmt.Errorf("%s: %s", stray, result.CallID)
			}
			open = slices.Delete(open, at, at+1)
		}
		if len(open) > 0 {
			return fmt.Errorf("%s: %s", unanswered, open[0])
		}
		for _, call := range m.Calls {
			var arguments object
			switch {
			case !validID(call.ID) || seen[call.ID]:
				return fmt.Errorf("call id %q is invalid or not unique", call.ID)
			case !isName(call.Name):
				return fmt.Errorf("call name %q should match pattern '^[a-zA-Z0-9_-]{1,64}$'", call.Name)
			case json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil:
				return fmt.Errorf("the arguments of call %s must be a JSON object", call.ID)
			}
			seen[call.ID], open = true, append(open, call.ID)
		}
	}
	return nil
}

// tail returns the newest message if it has this role, and else starts one.
func (r *Request) tail(role llm.Role) *llm.Message {
	if r.Last().Role != role {
		r.Messages = append(r.Messages, llm.Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *Request) addResult(result llm.Result) {
	m := r.tail(llm.RoleTool)
	m.Results = append(m.Results, result)
}

func (r *Request) addContent(role llm.Role, content any) {
	text, images := readContent(content)
	m := r.tail(role)
	m.Text, m.Images = m.Text+text, append(m.Images, images...)
}

// readContent takes a string, or the parts of any format.
func readContent(content any) (text string, images []llm.Image) {
	text = str(content)
	for _, part := range objects(content) {
		text += str(part["text"])
		if source := obj(part["source"]); source != nil {
			images = append(images, llm.Image{MediaType: str(source["media_type"]), Data: str(source["data"])})
		} else if address := part["image_url"]; address != nil {
			mediaType, data, _ := strings.Cut(strings.TrimPrefix(str(address)+str(obj(address)["url"]), "data:"), ";base64,")
			images = append(images, llm.Image{MediaType: mediaType, Data: data})
		}
	}
	return text, images
}

func readTool(fields object, schemaField string) llm.Tool {
	return llm.Tool{Name: str(fields["name"]), Description: str(fields["description"]), Schema: encode(fields[schemaField])}
}

func isName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func str(value any) string {
	s, _ := value.(string)
	return s
}

func obj(value any) object {
	o, _ := value.(object)
	return o
}

func objects(value any) (list []object) {
	items, _ := value.([]any)
	for _, item := range items {
		list = append(list, obj(item))
	}
	return list
}
