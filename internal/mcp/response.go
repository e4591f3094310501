package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

const (
	eventStream    = "text/event-stream"
	tooLargeAnswer = "The server's answer is over the limit of 32 MiB. Ask for less at a time."
)

// mendResponse passes the messages of an HTTP response through m. A response that holds no answer, such as a
// proxy's error page, fails its own request, where the SDK would end the session. inSession is false during the
// handshake, whose failures the SDK has to see as they are.
func mendResponse(response *http.Response, m *mender, inSession bool) {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	succeeded := response.StatusCode/100 == 2
	if succeeded && mediaType == eventStream {
		response.Body = readCloser{newEventReader(response.Body, m), response.Body}
		return
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	isAnswerDue := len(m.waiting) > 0
	isMendable := succeeded && (inSession || mediaType == "application/json") || inSession && concernsOneRequest(response.StatusCode)
	if !isAnswerDue || !isMendable {
		return
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	why := notJSON
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		why, body = tooLargeAnswer, nil
	} else if !succeeded {
		why = fmt.Sprintf("The server answered %s. The call may still have taken effect.", response.Status)
	}
	answers, _ := m.received(bytes.TrimSpace(bytes.TrimPrefix(body, byteOrderMark)))
	// The last of these is the request's answer, or its failure if the body held anything else.
	answers = append(answers, m.giveUp(why)...)
	response.StatusCode = http.StatusOK
	response.Header.Set("Content-Type", "application/json")
	response.Body = io.NopCloser(bytes.NewReader(answers[len(answers)-1]))
}

// concernsOneRequest reports whether an HTTP error leaves the session usable.
func concernsOneRequest(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
		status == http.StatusRequestEntityTooLarge || status == http.StatusRequestTimeout
}

type readCloser struct {
	io.Reader
	io.Closer
}

// eventReader mends the data of each server-sent event, and passes on its other fields as they are.
type eventReader struct {
	lines   *bufio.Scanner
	mender  *mender
	pending bytes.Buffer
	// passedOver says that an event held something other than a message.
	passedOver bool
}

func newEventReader(body io.Reader, m *mender) *eventReader {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessageBytes)
	return &eventReader{lines: lines, mender: m}
}

func (e *eventReader) Read(p []byte) (int, error) {
	for e.pending.Len() == 0 {
		if err := e.nextEvent(); err != nil && e.pending.Len() == 0 {
			return 0, err
		}
	}
	return e.pending.Read(p)
}

func (e *eventReader) nextEvent() error {
	var data []byte
	isMessage, isWhole := true, false
	for !isWhole && len(data) <= maxMessageBytes && e.lines.Scan() {
		line := e.lines.Bytes()
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "data":
			data = append(append(data, value...), '\n')
		case "event":
			name := strings.TrimSpace(string(value))
			isMessage = name == "" || name == "message"
		case "id", "retry":
			fmt.Fprintf(&e.pending, "%s\n", line)
		}
		isWhole = len(line) == 0
	}
	switch err := e.lines.Err(); {
	case len(data) > maxMessageBytes || errors.Is(err, bufio.ErrTooLong):
		e.write(e.mender.giveUp(tooLargeAnswer))
		return errTooLarge
	case err != nil:
		e.pending.Reset() // The SDK asks for the stream again, from the last whole event.
		return err
	}
	data = bytes.TrimSpace(data)
	if isMessage && len(data) > 0 {
		messages, isMCP := e.mender.received(data)
		e.passedOver = e.passedOver || !isMCP
		e.write(messages)
	}
	if isWhole {
		e.pending.WriteByte('\n')
		return nil
	}
	if e.passedOver {
		e.write(e.mender.giveUp(notJSON))
	}
	return io.EOF
}

func (e *eventReader) write(messages [][]byte) {
	for _, message := range messages {
		fmt.Fprintf(&e.pending, "data: %s\n\n", message)
	}
}
