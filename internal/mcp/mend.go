package mcp

// The SDK takes a message only if all of it is right. It skips one that is not JSON, so that its call waits for the
// timeout, or it drops the connection. So every message passes a mender first, which repairs what it can, and turns
// any other bad answer into the failure of that one request.

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agent-ls/internal/json"
)

type members = map[string]json.RawMessage

// mender knows which requests await an answer on one stream: a program's output, or one HTTP response.
type mender struct {
	// notified is told a notification's method before any later message is passed on. The SDK's own handlers run
	// on another goroutine, so a call can return before they do.
	notified func(method string)

	mu      sync.Mutex
	waiting []int64
	// unreadable counts the answers that were too broken to tell which request they belong to.
	unreadable int
}

// sent takes note of a message to the server.
func (m *mender) sent(message []byte) {
	var request struct {
		ID     int64
		Method string
		Params struct{ RequestID int64 }
	}
	_, _ = json.UnmarshalWhatFits(message, &request) // The SDK wrote it, and numbers its requests from 1.
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case request.Method == "notifications/cancelled":
		m.stopWaiting(request.Params.RequestID)
	case request.ID != 0 && request.Method != "" && request.Method != "subscriptions/listen": // That one stays open.
		m.waiting = append(m.waiting, request.ID)
	}
}

// received returns the messages that the SDK should get in place of one from the server. isMCP is false for text that
// is no message at all, such as a log line.
func (m *mender) received(raw []byte) (messages [][]byte, isMCP bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	message, isJSON := parseMessage(raw)
	switch {
	case !isJSON && looksLikeAnswer(raw):
		if id := idInBrokenAnswer(raw); m.stopWaiting(id) {
			messages = append(messages, failedAnswer(id, notJSON))
		} else if id == 0 && len(m.waiting) > 0 {
			m.unreadable++
		}
	case message["method"] != nil:
		encoded, _ := json.Marshal(message)
		decoded, err := jsonrpc.DecodeMessage(encoded)
		if err != nil {
			return nil, false
		}
		m.notified(decoded.(*jsonrpc.Request).Method)
		messages = append(messages, encoded)
	case isAnswer(message):
		id, err := strconv.ParseInt(strings.Trim(string(message["id"]), `"`), 10, 64)
		if err != nil {
			return nil, false
		}
		m.stopWaiting(id)
		messages = append(messages, mendAnswer(id, message))
	default:
		return nil, false
	}
	// Once no other request can be meant, the unreadable answers must have been for those that still wait.
	if m.unreadable > 0 && len(m.waiting) <= m.unreadable {
		messages = append(messages, m.failWaiting(notJSON)...)
	}
	return messages, true
}

const notJSON = "The server's answer is not valid JSON. The call may still have taken effect."

// giveUp returns a failure for each request that still waits.
func (m *mender) giveUp(why string) [][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.failWaiting(why)
}

func (m *mender) failWaiting(why string) (failures [][]byte) {
	for _, id := range m.waiting {
		failures = append(failures, failedAnswer(id, why))
	}
	m.waiting, m.unreadable = nil, 0
	return failures
}

func (m *mender) stopWaiting(id int64) (wasWaiting bool) {
	before := len(m.waiting)
	m.waiting = slices.DeleteFunc(m.waiting, func(other int64) bool { return other == id })
	return len(m.waiting) < before
}

func parseMessage(raw []byte) (message members, isJSON bool) {
	if json.Unmarshal(raw, &message) == nil {
		return message, true
	}
	message = nil
	if json.Unmarshal(strictJSON(raw), &message) != nil {
		return nil, false
	}
	return message, true
}

// strictJSON rewrites what loose encoders emit: NaN and Infinity become strings, and control characters in a string
// are escaped.
func strictJSON(loose []byte) []byte {
	strict := make([]byte, 0, len(loose)+16)
	inString, escaped := false, false
	for i := 0; i < len(loose); i++ {
		c := loose[i]
		if word := notANumberAt(loose[i:]); !inString && word != "" {
			strict = strconv.AppendQuote(strict, word)
			i += len(word) - 1
			continue
		}
		if inString && c < ' ' {
			const hex = "0123456789abcdef"
			strict = append(strict, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			strict = append(strict, c)
		}
		if c == '"' && !escaped {
			inString = !inString
		}
		escaped = inString && c == '\\' && !escaped
	}
	return strict
}

func notANumberAt(rest []byte) string {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if rest[0] == word[0] && bytes.HasPrefix(rest, []byte(word)) {
			return word
		}
	}
	return ""
}

// isAnswer also accepts an answer that lacks "jsonrpc", unless other members show it to be a line of a log.
func isAnswer(message members) bool {
	if message["jsonrpc"] != nil {
		return true
	}
	names := strings.Join(slices.Sorted(maps.Keys(message)), " ")
	return names == "id result" || names == "error id"
}

// Servers write an answer's id either before its result or after it, with "jsonrpc" on any side.
const versionMember = `"jsonrpc"\s*:\s*"2.0"`

var (
	answerStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\{\s*(?:(?:` + versionMember + `|"id"\s*:\s*"?(\d+)"?)\s*,\s*)*"(?:result|error)"`)
	})
	answerEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"id"\s*:\s*"?(\d+)"?\s*(?:,\s*` + versionMember + `\s*)?\}$`)
	})
)

func looksLikeAnswer(broken []byte) bool { return answerStart().Match(broken) }

// idInBrokenAnswer returns 0 where the id cannot be found.
func idInBrokenAnswer(broken []byte) int64 {
	digits := answerStart().FindSubmatch(broken)[1]
	end := broken[max(0, len(broken)-100):]
	// Without "jsonrpc" in the answer, an id at its end may belong to the data at which it was cut off.
	if match := answerEnd().FindSubmatch(end); digits == nil && match != nil && bytes.Contains(broken, []byte(`"jsonrpc"`)) {
		digits = match[1]
	}
	id, _ := strconv.ParseInt(string(digits), 10, 64)
	return id
}

func mendAnswer(id int64, message members) []byte {
	result, failure := message["result"], message["error"]
	hasFailed := failure != nil && failure.Kind() != 'n'
	switch {
	case !hasFailed && result.Kind() == '{':
		return encode(object{"jsonrpc": "2.0", "id": id, "result": salvageResult(result)})
	case !hasFailed:
		const format = "The server's answer holds no result object, but %.200q. The call may still have taken effect."
		return failedAnswer(id, fmt.Sprintf(format, asText(result)))
	case fits[jsonrpc.Error](failure):
		return encode(object{"jsonrpc": "2.0", "id": id, "error": failure})
	}
	return failedAnswer(id, asText(failure))
}

func failedAnswer(id int64, why string) []byte {
	return encode(object{"jsonrpc": "2.0", "id": id, "error": object{"code": jsonrpc.CodeInternalError, "message": why}})
}

// encode is for values that were decoded from JSON, and so always encode.
func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// asText returns the content of a string, and the JSON of any other value.
func asText(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}
