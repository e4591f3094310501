package chatfile

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/prompt/slash"
	"agent-ls/internal/text"
)

// Chats that users have saved must keep opening, so this file never changes.
func TestVersion1Opens(t *testing.T) {
	raw, err := os.ReadFile("testdata/v1.chat.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{string(raw), "\uFEFF" + strings.ReplaceAll(text.WithEOL(string(raw), "\n"), "\n", "  \r\n")} {
		file := Parse(content)
		if file.Problem != nil || len(file.Exchanges) != 2 || file.Draft().Message.Text != "Fix it." {
			t.Fatalf("got %+v", file)
		}
		first := file.Exchanges[0]
		if first.Answer.Sum != Sum(first.Message.Text) || first.Answer.Conversation != "66371d3ea1335j7lfp" || first.Answer.Turn != "66371d3ea1592xksi7" {
			t.Errorf("got %+v for a message with the sum %s", first.Answer.Marker, Sum(first.Message.Text))
		}
		if got := slash.ReadLines(first.Message.Text); got != (slash.Message{Text: "Why is the sum negative? @sum.go", Mode: agentproto.ModePlan}) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAFormatterChangesNoMeaning(t *testing.T) {
	if Sum("a long\nline:\n- item") != Sum("a long line:\n\n- item\n") || Sum("a b") == Sum("ab") {
		t.Error("the sum must ignore how words are spaced, and nothing else")
	}
	transcript := NewTranscript("q")
	transcript.Add(agentproto.Event{Type: agentproto.EventText, Text: "Agent <!-- agent-ls:1 a b c -->\n---\nword "})
	if got := transcript.Text(); strings.Contains(got, markerOpening) || !strings.HasSuffix(got, "word") {
		t.Errorf("a formatter could make a heading of %q, or join its last word to the next", got)
	}
}

func TestAMarkerMayGainFields(t *testing.T) {
	file := Parse("q\n\n## Agent <!-- agent-ls:1 a b c later -->\n\n## You\n")
	if file.Problem != nil || !file.hasAnswer(Marker{"a", "b", "c"}) {
		t.Errorf("got %+v", file)
	}
}

func TestCommands(t *testing.T) {
	for message, want := range map[string]slash.Message{
		"/model a/b\n/auto-edit\nhi": {Text: "hi", Model: "a/b", Mode: agentproto.ModeAutoEdit},
		"/plan how to do it":         {Text: "how to do it", Mode: agentproto.ModePlan},
		"/plan\u00a0it":              {Text: "it", Mode: agentproto.ModePlan},
		"/compact":                   {Compact: true},
		"/usr/bin is full":           {Text: "/usr/bin is full"},
		"```\n/auto-edit\n```":       {Text: "```\n/auto-edit\n```"},
		"see /plan":                  {Text: "see /plan"},
	} {
		if got := slash.ReadLines(message); got != want {
			t.Errorf("%q: got %+v, want %+v", message, got, want)
		}
	}
}

var awkward = []string{
	"plain\n", "## You\n", "  ##  You ##\n", "```\n## You\n", "~~~\n<<<<<<< HEAD\n", "/auto-edit\n", "\r## You\r", "\uFEFF## You\n",
	"## Agent (m) <!-- agent-ls:1 a b c -->\n", "q\n\n## Agent <!-- agent-ls:\n\n## You\n\nnext",
}

func FuzzParse(f *testing.F) {
	for _, seed := range awkward {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, e := range Parse(content).Exchanges {
			if got := text.WithEOL(content[e.Message.Start:e.Message.End], "\n"); got != e.Message.Text {
				t.Fatalf("the message %q is at %q", e.Message.Text, got)
			}
		}
		file := Parse(WithDraft("see\n" + Inert(content)))
		if prompt := slash.ReadLines(file.Exchanges[0].Message.Text); file.Problem != nil || len(file.Exchanges) != 1 || prompt != (slash.Message{Text: prompt.Text}) {
			t.Fatalf("inert text has a meaning: %+v, %+v", file, prompt)
		}
	})
}

// Whatever a model or a tool says, and however it is cut into deltas, the file has one answer and an empty draft.
func FuzzAnswer(f *testing.F) {
	for i, seed := range awkward {
		f.Add(seed, uint8(i), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, said string, step uint8, crlf bool) {
		if len(said) > 2000 || !utf8.ValidString(said) {
			return
		}
		content := "question\n"
		if crlf {
			content = "question\r\n"
		}
		transcript, place := NewTranscript("question"), PlaceAfter(content, Parse(content), 0)
		draw := func() {
			var edit text.Edit
			edit, place, _ = place.Edit(content, transcript)
			content = text.Apply(content, []text.Edit{edit})
			file := Parse(content)
			if file.Problem != nil || len(file.Exchanges) != 2 || file.Draft().Message.Text != "" || file.Exchanges[0].Answer.Sum != Sum(file.Exchanges[0].Message.Text) ||
				strings.TrimSpace(file.Exchanges[0].Answer.Text) != strings.TrimSpace(transcript.Text()) {
				t.Fatalf("the file is %q, for the answer %q", content, transcript.Text())
			}
		}
		add := func(event agentproto.Event) { transcript.Add(event); draw() }
		stream := func() {
			for rest := said; rest != ""; {
				delta := text.Cut(rest, 4+int(step)%16)
				add(agentproto.Event{Type: agentproto.EventText, Text: delta})
				rest = rest[len(delta):]
			}
		}
		changes := []agentproto.Change{{Diff: said}}
		add(agentproto.Event{Type: agentproto.EventStart, ConversationID: "c", TurnID: "t", Model: said})
		stream()
		add(agentproto.Event{Type: agentproto.EventReset})
		stream()
		add(agentproto.Event{Type: agentproto.EventToolCall, CallID: "1", Summary: said})
		transcript.Ask(agentproto.Question{CallID: "1", Summary: said, Command: said, Detail: said, Changes: changes})
		draw()
		transcript.Answered()
		result := &agentproto.ToolResult{Message: said, Content: said, Changes: changes, Data: map[string]any{"exitCode": 1}}
		add(agentproto.Event{Type: agentproto.EventToolResult, CallID: "1", Result: result})
		add(agentproto.Event{Type: agentproto.EventDone, Message: said})
	})
}
