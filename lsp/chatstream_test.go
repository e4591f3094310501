package lsp_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/chatfile"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// startStreaming leaves an answer in the middle, at "one two".
func startStreaming(t *testing.T, acts lsptest.Personality) (*lsptest.Editor, chan string) {
	deltas := make(chan string)
	ed, _ := startChat(t, acts, "question\n", llmtest.Streams(deltas))
	ed.Pick(chat, top, "Send")
	deltas <- "one "
	awaitText(ed, chat, "one")
	ed.Save(chat)
	deltas <- "two "
	awaitText(ed, chat, "two")
	return ed, deltas
}

func awaitIdle(ed *lsptest.Editor) {
	ed.Await("the turn's end", func() bool { return !slices.Contains(lsptest.Titles(ed.Menu("todo.txt", top, args{})), "Stop") })
}

func wantAnswer(t *testing.T, content, want string) {
	t.Helper()
	if file := chatfile.Parse(content); file.Problem != nil || len(file.Exchanges) != 2 || file.Exchanges[0].Answer.Text != want || file.Draft().Message.Text != "" {
		t.Fatalf("the chat is\n%s\nwant the answer %q", content, want)
	}
}

// rescued returns the one chat that the server made.
func rescued(t *testing.T, ed *lsptest.Editor) string {
	t.Helper()
	made, _ := filepath.Glob(ed.Path(".agent-ls/chats/*.chat.md"))
	if len(made) != 1 {
		t.Fatalf("the server made the chats %q", made)
	}
	wantIn(t, ed.AwaitMessage("The answer is in"), filepath.Base(made[0]))
	return ed.Disk(made[0])
}

func TestTheEditorsUndoLeavesNoGapInAnAnswer(t *testing.T) {
	eachEditor(t, func(t *testing.T, acts lsptest.Personality) {
		ed, deltas := startStreaming(t, acts)
		deltas <- "three "
		awaitText(ed, chat, "three")
		ed.Menu(chat, top, args{})
		ed.Replace(chat, " two three", "")
		deltas <- "four"
		close(deltas)
		awaitIdle(ed)
		wantAnswer(t, ed.Buffer(chat), "one two three four")
	})
}

func TestAnEditThatCrossesAReloadIsTakenBack(t *testing.T) {
	ed, deltas := startStreaming(t, lsptest.Neovim)
	var reload sync.Once
	ed.Handle("workspace/applyEdit", func(_ context.Context, params json.RawMessage) (any, error) {
		reload.Do(func() {
			ed.Close(chat)
			ed.Open(chat)
			params = regexp.MustCompile(`"version":\d+`).ReplaceAll(params, []byte(`"version":null`))
			params = regexp.MustCompile(`"line":\d+`).ReplaceAll(params, []byte(`"line":6`))
		})
		return ed.ApplyEdit(params)
	})
	deltas <- "three"
	close(deltas)
	awaitIdle(ed)
	wantAnswer(t, ed.Buffer(chat), "one two three")
}

func TestAnAnswerFollowsARenamedChat(t *testing.T) {
	t.Parallel()
	const renamed = "docs/named.chat.md"
	for name, steps := range map[string]string{
		"closed first":                  "close rename open",
		"opened first":                  "rename open close",
		"with its unsaved text":         "rename openUnsaved close",
		"with the old buffer left open": "rename open",
		"saved before the answer began": "unsave rename close open",
		"and left closed":               "close rename",
	} {
		t.Run(name, func(t *testing.T) {
			ed, deltas := startStreaming(t, lsptest.Helix)
			ed.WriteDisk("docs/index.md", "")
			for step := range strings.FieldsSeq(steps) {
				switch step {
				case "close":
					ed.Close(chat)
				case "open":
					ed.Open(renamed)
				case "openUnsaved":
					ed.OpenText(renamed, ed.Buffer(chat))
				case "unsave":
					ed.WriteDisk(chat, "question\n")
				case "rename":
					if err := os.Rename(ed.Path(chat), ed.Path(renamed)); err != nil {
						t.Fatal(err)
					}
				}
			}
			ed.Menu("todo.txt", top, args{}) // Once this is answered, the server has seen the steps.
			deltas <- "three"
			close(deltas)
			awaitIdle(ed)
			if strings.Contains(steps, "open") {
				wantAnswer(t, ed.Buffer(renamed), "one two three")
			} else {
				wantAnswer(t, ed.Disk(renamed), "one two three")
			}
			ed.WantDisk(chat, "(absent)")
		})
	}
}

func TestANewChatStreamsUnderTheEditorsOwnURI(t *testing.T) {
	ed, _ := startCode(t, nil, says("It returns one.").HeldUntil(make(chan struct{})))
	link := filepath.Join(ed.Home, "link")
	if err := os.Symlink(ed.Root, link); err != nil {
		t.Skip(err)
	}
	ed.Handle("window/showDocument", func(_ context.Context, params json.RawMessage) (any, error) {
		var shown struct{ URI string }
		err := json.Unmarshal(params, &shown)
		name, _ := workspace.FilePath(shown.URI)
		ed.Open(strings.Replace(name, ed.Root, link, 1))
		return args{"success": true}, err
	})
	ed.Pick("a.go", inFirst, "Explain")
	wantIn(t, awaitShown(ed, "It returns one."), link)
}

func TestStopFreesAChatWhoseEditIsNeverConfirmed(t *testing.T) {
	ed, _ := startChat(t, lsptest.Neovim, "hi\n", says("Hello."))
	ed.Handle("workspace/applyEdit", func(context.Context, json.RawMessage) (any, error) { return args{"applied": true}, nil })
	ed.Pick(chat, top, "Send")
	ed.Await("the wait", func() bool {
		return slices.ContainsFunc(lsptest.All[json.RawMessage](ed, "$/progress"), func(p json.RawMessage) bool { return strings.Contains(string(p), "confirm") })
	})
	ed.Pick(chat, top, "Stop")
	ed.AwaitMessage("never confirmed")
	ed.AwaitAction(chat, top, "Send")
	wantAnswer(t, rescued(t, ed), "Hello.")
}

func TestClosingAChatOutsideTheWorkspaceKeepsTheAnswer(t *testing.T) {
	release := make(chan struct{})
	ed, _ := startChat(t, lsptest.Personality{}, "", says("Hello.").HeldUntil(release))
	outside := filepath.Join(t.TempDir(), chat)
	// The move of the cursor follows the first edit, and would open the file again.
	ed.Handle("window/showDocument", func(context.Context, json.RawMessage) (any, error) { return args{"success": true}, nil })
	ed.Append(outside, "hi\n")
	ed.Pick(outside, top, "Send")
	awaitText(ed, outside, "Hello.")
	ed.Close(outside)
	ed.Menu(chat, top, args{})
	close(release)
	ed.AwaitMessage("The answer is in")
	wantAnswer(t, rescued(t, ed), "Hello.")
}

func TestNoPromptTakesTheKeyboardFromSomeoneWritingInTheChat(t *testing.T) {
	release := make(chan struct{})
	ed, _ := startChat(t, lsptest.Personality{}, "swap\n",
		says("Well.").Calls("file_edit", swap("todo.txt", "milk", "tea")).HeldUntil(release), calls("file_write", args{"path": "new.txt", "content": ""}))
	ed.Pick(chat, top, "Send")
	awaitText(ed, chat, "Well.")
	ed.Append(chat, "and step ")
	close(release)
	awaitText(ed, chat, "**Allow?**")
	// A question from elsewhere prompts once the typing has paused, by when this one would have.
	ed.Begin(agentproto.ChatParams{Message: "write"})
	prompts := func() []struct{ Message string } {
		return lsptest.All[struct{ Message string }](ed, "window/showMessageRequest")
	}
	ed.Await("a prompt", func() bool { return len(prompts()) > 0 })
	ed.Pick(chat, top, "Stop")
	ed.AwaitAction(chat, top, "Send")
	if got := prompts(); len(got) != 1 || !strings.Contains(got[0].Message, "new.txt") {
		t.Fatalf("the prompts were %q", got)
	}
}

func TestTypingWhileAnAnswerStreamsLosesNothing(t *testing.T) {
	eachEditor(t, func(t *testing.T, acts lsptest.Personality) {
		t.Parallel()
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { typeWhileStreaming(t, acts, rand.New(rand.NewPCG(seed, 4))) })
		}
	})
}

// The user types runs of Greek and the model writes Latin, so that each can be picked out again.
func typeWhileStreaming(t *testing.T, acts lsptest.Personality, random *rand.Rand) {
	deltas := make(chan string)
	ed, _ := startChat(t, acts, "question\n", llmtest.Streams(deltas))
	ed.Pick(chat, top, "Send")
	awaitText(ed, chat, "## You")
	var answer string
	var runs []string
	write := func() {
		delta := fmt.Sprintf("word%d😀%s", len(answer), []string{" ", ", ", "\n"}[random.IntN(3)])
		answer += delta
		deltas <- delta
	}
	for round := range 8 {
		write()
		awaitText(ed, chat, "😀")
		place, run := random.IntN(4), ""
		for key := range 6 {
			letter := string(rune('α' + (round*3+key)%24))
			ed.Type(chat, func(content string, cursor int) text.Edit {
				if key == 0 {
					cursor = []int{0, len(content), strings.LastIndex(content, "😀") + len("😀"), strings.LastIndex(content, "\n\n## You")}[place]
				}
				return text.Edit{Start: cursor, End: cursor, New: letter}
			})
			run += letter
			if write(); random.IntN(4) == 0 {
				awaitText(ed, chat, strings.TrimRight(answer[strings.LastIndex(answer, "word"):], " ,\n"))
			}
		}
		runs = append(runs, run)
	}
	close(deltas)
	ed.AwaitAction(chat, top, "Send")
	final := ed.Buffer(chat)
	wantIn(t, final, runs...)
	if typed := len([]rune(final)) - len([]rune(withoutGreek(final))); typed != 8*6 {
		t.Fatalf("%d of 48 typed letters are in\n%s", typed, final)
	}
	if file := chatfile.Parse(withoutGreek(final)); len(file.Exchanges) != 2 || file.Exchanges[0].Answer.Text != strings.TrimSpace(answer) {
		t.Fatalf("the file is\n%s\nwant the answer\n%s", final, answer)
	}
}

func isGreek(r rune) bool { return r >= 'α' && r <= 'ω' }

func withoutGreek(s string) string { return strings.Join(strings.FieldsFunc(s, isGreek), "") }

func TestClosingTheChatKeepsTheTurn(t *testing.T) {
	t.Parallel()
	for _, saved := range []bool{true, false} {
		for _, reopened := range []bool{true, false} {
			t.Run(fmt.Sprint("saved=", saved, " reopened=", reopened), func(t *testing.T) {
				deltas := make(chan string)
				ed, _ := startChat(t, lsptest.Personality{}, "", llmtest.Streams(deltas))
				ed.Append(chat, "the question\n")
				ed.Pick(chat, top, "Send")
				deltas <- "The start"
				awaitText(ed, chat, "The start")
				if saved {
					ed.Save(chat)
				}
				ed.Close(chat)
				if reopened {
					ed.Open(chat)
				}
				ed.Menu("todo.txt", top, args{})
				deltas <- " and the end."
				close(deltas)
				awaitIdle(ed)
				ed.Open(chat)
				file := chatfile.Parse(ed.Buffer(chat))
				if e := file.Exchanges[0]; file.Problem != nil || len(file.Exchanges) != 2 || e.Message.Text != "the question" || e.Answer.Text != "The start and the end." {
					t.Fatalf("the chat is\n%s", ed.Buffer(chat))
				}
			})
		}
	}
}

func TestStopInOneChatLeavesAnotherStreaming(t *testing.T) {
	const other = "other.chat.md"
	deltas := make(chan string)
	ed, _ := startChat(t, lsptest.Neovim, "one\n", llmtest.Streams(deltas), says("Held").HeldUntil(make(chan struct{})))
	ed.Pick(chat, top, "Send")
	deltas <- "The start"
	ed.Append(other, "two\n")
	ed.Pick(other, top, "Send")
	awaitText(ed, other, "Held")
	ed.Pick(other, top, "Stop")
	awaitText(ed, other, "Stopped.")
	deltas <- " and the end."
	close(deltas)
	awaitIdle(ed)
	wantAnswer(t, ed.Buffer(chat), "The start and the end.")
	wantAnswer(t, ed.Buffer(other), "Held\n\n> Stopped.")
}

func TestTheServerEndsWhileAnEditIsUnanswered(t *testing.T) {
	ed, _ := startChat(t, lsptest.Eglot, "hi\n", says("Hello."))
	ed.Handle("workspace/applyEdit", func(ctx context.Context, _ json.RawMessage) (any, error) { <-ctx.Done(); return nil, ctx.Err() })
	ed.Pick(chat, top, "Send")
	ed.Await("the edit", func() bool { return len(lsptest.All[any](ed, "workspace/applyEdit")) > 0 })
	ed.Stop()
	ed.WantDisk(chat, "hi\n")
}
