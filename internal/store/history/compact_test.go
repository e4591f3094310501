package history_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

const task, rule = "Count the apples in every file.", "Never touch the pears."

func isSummary(request llmtest.Request) bool { return len(request.Tools) == 0 }

// summarizing answers each request for a summary with one that forgets everything, and the others with work.
func (d desk) summarizing(work func(llmtest.Request) llmtest.Step) {
	d.model.Handle(func(request llmtest.Request) llmtest.Step {
		if isSummary(request) {
			return says("GIST")
		}
		return work(request)
	})
}

func agrees(llmtest.Request) llmtest.Step { return says("ok") }

func (d desk) count(test func(llmtest.Request) bool) (n int) {
	for _, request := range d.model.Requests() {
		if test(request) {
			n++
		}
	}
	return n
}

// talk starts a conversation with the task and the rule, and adds answers of about a thousand tokens.
func (d desk) talk(answers int) (id string) {
	id = d.say("", task).ConversationID
	d.say(id, rule)
	for i := range answers {
		d.model.Script(says(fmt.Sprintf("answer%d ", i) + strings.Repeat(strings.Repeat("x", 999)+" ", 4)))
		d.Chat(chat{ConversationID: id, Message: "go on"})
	}
	return id
}

func TestCompactOnDemandKeepsTheRecord(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		d := withTodo(t, api)
		id := d.talk(3)
		outline, stored := d.outline(id), d.Disk(d.file(id))
		contextTokens := func() (tokens int) {
			for _, event := range d.events(id) {
				if event.Usage != nil {
					tokens = event.Usage.ContextTokens
				}
			}
			return tokens
		}
		tokensBefore := contextTokens()
		d.summarizing(agrees)

		for range 2 {
			lsptest.Must[any](d.Editor, agentproto.MethodCompact, args{"conversationId": id})
		}

		wantEqual(t, "summaries", d.count(isSummary), 1)
		wantEqual(t, "the context is shown as smaller", contextTokens() < tokensBefore-2000, true)
		wantIn(t, d.heard(), task, "answer0", "answer2")
		d = d.restart()
		d.Chat(chat{ConversationID: id, Message: "next"})
		wantIn(t, d.heard(), "GIST", task, rule, "next")
		wantEqual(t, "old answers sent", strings.Count(d.heard(), "answer"), 0)
		wantIn(t, d.outline(id), outline+"|notice Compacted")
		d.wantGrownFrom(d.file(id), stored)
	})
}

func TestCompactionInTheMiddleOfATurn(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		t.Parallel()
		for _, windowIsKnown := range []bool{true, false} {
			const limit, parts = 10_000, 24
			d := sit(t, lsptest.Config{API: api})
			if d.model.LimitTokens(limit); windowIsKnown {
				d.model.SetModels(llmtest.Model{ID: "scripted", ContextWindow: limit})
			}
			for i := range parts {
				d.WriteDisk(fmt.Sprint(i), fmt.Sprintf("part%d;\n", i)+strings.Repeat("an apple a day\n", 250))
			}
			id := d.say("", rule).ConversationID
			var read atomic.Int32
			d.summarizing(func(request llmtest.Request) llmtest.Step {
				n := int(read.Add(1)) - 1
				if !request.Contains(task) || !request.Contains(rule) || !request.Contains("Plan mode is on") || n > 0 && !request.Contains(fmt.Sprintf("part%d;", n-1)) {
					t.Errorf("step %d lacks the task, the rule, the mode or the last result", n)
				}
				if n == parts {
					return says("Counted.")
				}
				return reads(fmt.Sprint(n)).Thinks("Next.")
			})

			turn := d.Chat(chat{ConversationID: id, Message: task, Mode: agentproto.ModePlan})

			wantEqual(t, "the text", turn.Text, "Counted.")
			wantIn(t, notices(turn), "Compacted")
			wantEqual(t, "any overflow", d.count(func(r llmtest.Request) bool { return r.Tokens() > limit }) > 0, !windowIsKnown)
			wantEqual(t, "results on record", strings.Count(d.restart().outline(id), "toolResult"), parts)
		}
	})
}

func TestAHistoryFarPastTheWindowIsSummarizedInPieces(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		t.Parallel()
		for _, answers := range []int{12, 60} {
			d := sit(t, lsptest.Config{API: api})
			id := d.talk(answers)
			d.model.LimitTokens(8000)
			d.model.Forget()
			d.summarizing(agrees)

			turn := d.Chat(chat{ConversationID: id, Message: "next"})

			wantIn(t, notices(turn), "Compacted")
			wantIn(t, d.heard(), "GIST", task, rule, "next")
			for i := range answers {
				quotes := func(r llmtest.Request) bool { return r.Tokens() <= 8000 && r.Contains(fmt.Sprintf("answer%d ", i)) }
				wantEqual(t, fmt.Sprint("summaries of answer ", i), d.count(quotes), 1)
			}
		}
	})
}

func TestOneResultPastAnUnknownWindow(t *testing.T) {
	d := withTodo(t, "")
	d.WriteDisk("large.txt", strings.Repeat("an apple a day\n", 6000))
	id := d.talk(1)
	d.model.LimitTokens(8000)
	var accepted atomic.Int32
	d.summarizing(func(request llmtest.Request) llmtest.Step {
		if len(request.Last().Results) > 0 || accepted.Add(1) > 5 {
			return says(fmt.Sprint("Results: ", len(request.Last().Results)))
		}
		return reads("large.txt")
	})
	wantEqual(t, "the text", d.Chat(chat{ConversationID: id, Message: "read it"}).Text, "Results: 1")
}

func TestAMessageThatCanNeverFitFailsAndTheConversationGoesOn(t *testing.T) {
	d := withTodo(t, "")
	id := d.talk(0)
	d.model.LimitTokens(8000)
	d.summarizing(agrees)

	huge := d.Begin(chat{ConversationID: id, Message: strings.Repeat("é word ", 200_000)})
	wantEqual(t, "the reason", huge.Failure().Reason, "contextOverflow")
	d.Chat(chat{ConversationID: id, Message: "next"})

	wantIn(t, d.heard(), task, rule, "next")
	if requests := len(d.model.Requests()); requests > 60 {
		t.Fatalf("that took %d requests", requests)
	}
}

func TestAFailedSummaryLosesNothing(t *testing.T) {
	d := withTodo(t, "")
	id := d.talk(1)
	d.model.Script(llmtest.Fails(http.StatusUnauthorized, "no"))
	_ = d.wantReason(agentproto.MethodCompact, id, "auth")
	d.say(id, "next")
	wantIn(t, d.heard(), "answer0")
}

func TestReplacingATurnFromBeforeASummary(t *testing.T) {
	d := withTodo(t, llmtest.Anthropic)
	id := d.say("", "one").ConversationID
	second := d.say(id, "two")
	d.summarizing(agrees)
	lsptest.Must[any](d.Editor, agentproto.MethodCompact, args{"conversationId": id})
	d.Chat(chat{ConversationID: id, ReplaceTurnID: second.TurnID, Message: "2"})
	wantEqual(t, "the history", d.heard(), "one|re: one|2")
}
