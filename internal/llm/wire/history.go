package wire

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// repair returns a copy of a history that every provider accepts: it starts and ends on the user's
// side, no message is blank or has the role of the one before, each call has a valid name, an
// object as arguments, an id of its own and exactly one result.
//
// How a message is repaired depends only on the messages before it. So a longer history starts with the same bytes,
// as prompt caches and signatures require.
func repair(history []llm.Message, origin string, format *Format) []llm.Message {
	r := repairer{format: format, usedIDs: map[string]int{}, out: make([]llm.Message, 0, len(history)+1)}
	for i, message := range history {
		switch {
		case message.Role == llm.RoleUser && (!Blank(message.Text) || len(message.Images) > 0):
			r.addUser(message)
		case message.Role == llm.RoleAssistant && (!Blank(message.Text) || len(message.Calls) > 0):
			if message.Opaque != nil && message.Opaque.Origin != origin {
				message.Opaque = nil
			}
			r.addAssistant(message, resultsAfter(history[i+1:]))
		}
	}
	r.endOnUserSide()
	return r.out
}

type repairer struct {
	format  *Format
	usedIDs map[string]int
	out     []llm.Message
}

func (r *repairer) lastIs(role llm.Role) bool {
	return len(r.out) > 0 && r.out[len(r.out)-1].Role == role
}

func (r *repairer) endOnUserSide() {
	if len(r.out) == 0 || r.lastIs(llm.RoleAssistant) {
		r.out = append(r.out, llm.Message{Role: llm.RoleUser, Text: "Go on."})
	}
}

// addUser joins a message to a user message right before it, as many chat templates insist that roles alternate.
func (r *repairer) addUser(message llm.Message) {
	if Blank(message.Text) {
		message.Text = ""
	}
	if !r.lastIs(llm.RoleUser) {
		r.out = append(r.out, llm.Message{Role: llm.RoleUser, Text: message.Text, Images: message.Images})
		return
	}
	last := &r.out[len(r.out)-1]
	if last.Text != "" && message.Text != "" {
		last.Text += "\n\n"
	}
	last.Text += message.Text
	last.Images = slices.Concat(last.Images, message.Images)
}

// addAssistant adds a reply, and then a message with exactly one result for each of its calls.
func (r *repairer) addAssistant(message llm.Message, results []llm.Result) {
	r.endOnUserSide()
	message.Calls, message.Results, message.Images = slices.Clone(message.Calls), nil, nil
	answers := make([]llm.Result, len(message.Calls))
	for i, call := range message.Calls {
		answer := llm.Result{Text: "The call was interrupted, and has no result.", IsError: true}
		if at := slices.IndexFunc(results, func(result llm.Result) bool { return result.CallID == call.ID }); at >= 0 {
			answer = results[at]
			results = slices.Delete(results, at, at+1)
		}
		if Blank(answer.Text) {
			answer.Text = "(no output)"
		}
		answer.CallID = r.uniqueID(call.ID)
		answers[i] = answer
		message.Calls[i] = llm.Call{ID: answer.CallID, Name: validName(call.Name), Arguments: validArguments(call.Arguments)}
	}
	r.out = append(r.out, message)
	if len(answers) > 0 {
		r.out = append(r.out, llm.Message{Role: llm.RoleTool, Results: answers})
	}
}

func resultsAfter(rest []llm.Message) (results []llm.Result) {
	for _, message := range rest {
		if message.Role == llm.RoleAssistant {
			break
		}
		results = append(results, message.Results...)
	}
	return results
}

// uniqueID returns a call's own id if that is valid and unused, and else derives another from it. Some servers number
// the calls of every step from 0.
func (r *repairer) uniqueID(original string) string {
	id := original
	for r.usedIDs[id] > 0 || !r.format.AcceptsCallID(id) {
		r.usedIDs[original]++
		sum := sha256.Sum256(fmt.Append(nil, r.usedIDs[original], " ", original))
		id = fmt.Sprintf("%x", sum)[:r.format.NewCallIDLength]
	}
	r.usedIDs[id]++
	return id
}

func validName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), 64)], "unnamed")
}

// validArguments wraps arguments that are not a JSON object in one, because servers parse the arguments in a history.
func validArguments(arguments string) string {
	if Blank(arguments) {
		return "{}"
	}
	if json.RawMessage(arguments).Kind() == '{' && llm.IsEmbeddable(arguments) {
		return arguments
	}
	wrapped, _ := json.Marshal(Object{"invalid_arguments": arguments}) // A string always encodes.
	return string(wrapped)
}

// IsWord says whether id has 1 to limit letters, digits, underscores and hyphens.
func IsWord(id string, limit int) bool {
	return id != "" && len(id) <= limit && !strings.ContainsFunc(id, func(r rune) bool { return !isWordRune(r) })
}

func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

// Blank says whether a provider would call the text empty.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// DataURL returns an image as the data: URL that OpenAI's APIs take.
func DataURL(image llm.Image) string { return "data:" + image.MediaType + ";base64," + image.Data }
