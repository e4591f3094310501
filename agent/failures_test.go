package agent_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestOverflowIsKnownByItsSense(t *testing.T) {
	t.Parallel()
	ed, model := scripted(t, lsptest.Config{})
	for reason, wordings := range map[string]string{
		"contextOverflow": `Input is too long for requested model.
			This request exceeds the model's maximum context length of 8192 tokens
			Input length (9000) exceeds model's maximum context length (8192).
			litellm.ContextWindowExceededError: Context Window exceeded
			You passed 9000 input tokens. However, the model's context length is only 8192 tokens
			prompt token count of 9000 exceeds the limit of 8192
			invalid params, context window exceeds limit
			Prompt has 9000 tokens, but the configured context size is 8192 tokens
			Prompt exceeds max length (request id: 20261226)
			The prompt is too long, with its tools and images
			Range of input length should be [1, 8192]
			Prompt contains 9000 tokens, too large for model with 8192 maximum context length
			Please reduce the length of the messages or completion.
			This model's maximum prompt length is 8192 but the request contains 9000 tokens.
			Your request exceeded model token limit: 8192
			input length and max_tokens exceed context limit: 9 + 9 > 10
			Input validation error: inputs tokens + max_new_tokens must be <= 8192
			The conversation does not fit in the model's memory
			Too many input tokens. Max input tokens: 8192
			Total message size is over the limit of this model`,
		"provider": `max_tokens is too large: 64000. This model supports at most 16384 completion tokens
			Invalid 'input[3].call_id': string too long.
			context deadline exceeded
			messages.0.content.1.image.source.base64: image exceeds 5 MB maximum
			Too many tokens, please wait before trying again.
			Number of stop sequences exceeds the limit`,
	} {
		for wording := range strings.Lines(wordings) {
			model.Script(llmtest.Fails(400, wording))
			if got := ed.Begin(chatParams{Message: "Hi."}).Failure().Reason; got != reason {
				t.Errorf("%q is taken for %q", strings.TrimSpace(wording), got)
			}
		}
	}
}

const overThePlan = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size."

func TestErrorsNameTheirRealCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		step                 llmtest.Step
		reason, says, spares string
	}{
		{llmtest.Fails(402, "You requested up to 65536 tokens, but can only afford 30104."), "quota", "max_output_tokens well below 30104", "key"},
		{llmtest.Raw(403, `{"error":{"code":403,"message":"Your input was flagged","metadata":{"reasons":["violence"],"flagged_input":"private"}}}`),
			"provider", "moderation blocked the request (HTTP 403: Your input was flagged: violence)", "key"},
		{llmtest.Fails(400, "The response was filtered due to the prompt triggering the content management policy."), "provider", "moderation", "settings"},
		{llmtest.Fails(403, "Country, region, or territory not supported"), "provider", "your region", "key"},
		{llmtest.Fails(403, "Key limit exceeded (total limit)"), "quota", "spending limit", "valid key"},
		{llmtest.Raw(403, "<html><title>Access denied</title>"), "provider", "firewall", "key"},
		{llmtest.Fails(403, "Forbidden"), "auth", "valid key", "moderation"},
		{llmtest.Fails(413, overThePlan), "rateLimit", "your plan", "context window"},
		{llmtest.Fails(429, overThePlan), "rateLimit", "your plan", "Try again"},
		{llmtest.Fails(429, "Too many tokens").WithHeader("Retry-After", "3600"), "rateLimit", "Try again", "too long"},
	} {
		ed, model := scripted(t, lsptest.Config{}, c.step)
		turn := ed.Begin(chatParams{Message: "Hi."})
		wantSame(t, turn.Failure().Reason, c.reason)
		wantIn(t, turn.Err.Error(), c.says)
		wantNotIn(t, turn.Err.Error(), c.spares, "private")
		wantSame(t, len(model.Requests()), 1)
	}
}

func TestHistoryOverThePlansLimitIsCompacted(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{}, says("One."), llmtest.Fails(413, overThePlan), says("A summary."), says("Two."))
	wantSame(t, ed.Ask("One.").Then("Two.").Text, "Two.")
}

func stream(events ...string) llmtest.Step {
	return llmtest.Raw(200, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
}

func notices(turn *lsptest.Turn) (all string) {
	for _, notice := range turn.Events(agentproto.EventNotice) {
		all += notice.Code + ": " + notice.Message
	}
	return all
}

func TestRefusalShowsItsDetails(t *testing.T) {
	t.Parallel()
	for details, want := range map[string]string{
		`{"category":"cyber","explanation":"Not\u001b that."}`: "refusal: test refused to answer: Not that. (category: cyber)",
		`{"category":null,"explanation":"Not that."}`:          "refusal: test refused to answer: Not that.",
		`{"category":"bio","explanation":null}`:                "refusal: test refused to answer: (category: bio)",
		`null`:                                                 "",
	} {
		ed, _ := scripted(t, lsptest.Config{API: llmtest.Anthropic},
			stream(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":`+details+`}}`, `{"type":"message_stop"}`))
		turn := ed.Ask("Hi.")
		wantSame(t, turn.StopReason, agentproto.StopRefusal)
		wantSame(t, notices(turn), want)
	}
}

func TestReasoningGoesBackInItsOwnField(t *testing.T) {
	t.Parallel()
	const call = `"choices":[{"delta":{"reasoning":"Hm.","tool_calls":[{"id":"a","function":{"name":"directory_list"}}]}}]}`
	plain, marked := stream("{"+call, "[DONE]"), stream(`{"x_groq":{"id":"r"},`+call, "[DONE]")
	for _, c := range []struct {
		provider string
		steps    []llmtest.Step
		returned bool
	}{
		{"vllm", []llmtest.Step{plain}, true},
		{"groq", []llmtest.Step{plain}, false},
		{"gateway", []llmtest.Step{marked}, false},
		{"gateway", []llmtest.Step{plain, llmtest.Fails(400, "'messages.2': property 'reasoning' is unsupported")}, false},
	} {
		model := llmtest.Start(t, append(c.steps, says("Done."))...)
		settings := args{"model": c.provider + "/scripted", "providers": args{c.provider: args{"base_url": model.URL}}}
		lsptest.Start(t, lsptest.Config{Settings: settings}).Ask("Go.")
		wantSame(t, strings.Contains(string(newestRequest(model).Raw), `"reasoning":"Hm."`), c.returned)
		wantNotIn(t, string(newestRequest(model).Raw), "reasoning_content")
	}
}

func TestReasoningIsNeverTurnedOffInSilence(t *testing.T) {
	t.Parallel()
	ed, _ := scripted(t, lsptest.Config{}, llmtest.Fails(400, "Function tools with reasoning_effort are not supported"))
	first := ed.Ask("Hi.")
	wantIn(t, notices(first), "reasoning turned off", "openai-responses")
	wantSame(t, notices(first.Then("Again.")), "")
	wantIn(t, notices(ed.Ask("Another conversation.")), "reasoning turned off")
}

func pngOf(t *testing.T, width int) string {
	var file bytes.Buffer
	wantSame(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))), nil)
	return file.String()
}

func TestOnlyTheRefusedImageIsLeftOut(t *testing.T) {
	inEachFormat(t, func(t *testing.T, api string) {
		pictures := func(widths ...int) (items []agentproto.ContextItem) {
			for _, width := range widths {
				items = append(items, agentproto.ContextItem{Image: base64.StdEncoding.EncodeToString([]byte(pngOf(t, width))), MediaType: "image/png"})
			}
			return items
		}
		model := llmtest.Start(t)
		widthsSent := func() (sent [][]int) {
			for _, request := range model.Requests() {
				sent = append(sent, slices.DeleteFunc([]int{1, 2, 3, 4, 9000}, func(width int) bool {
					return !bytes.Contains(request.Raw, []byte(pictures(width)[0].Image))
				}))
			}
			model.Forget()
			return sent
		}
		refusal := llmtest.Fails(400, "messages.2.content.1.image.source.base64.data: At least one of the image dimensions exceed max allowed size")
		model.Script(says("One."), refusal, calls("directory_list", nil), says("Two."), refusal, says("Three."), says("Four."))
		ed := lsptest.Start(t, lsptest.Config{Model: model, API: api})
		id := ed.Chat(chatParams{Message: "One.", Context: pictures(1)}).ConversationID
		wantIn(t, notices(ed.Chat(chatParams{Message: "Two.", ConversationID: id, Context: pictures(2, 9000)})), "imagesRefused")
		wantSame(t, fmt.Sprint(widthsSent()), "[[1] [1 2 9000] [1 2] [1 2]]")

		ed = lsptest.Start(t, lsptest.Config{Model: model, API: api, Root: ed.Root, Home: ed.Home})
		wantIn(t, notices(ed.Chat(chatParams{Message: "Three.", ConversationID: id, Context: pictures(3)})), "imagesRefused")
		wantSame(t, notices(ed.Chat(chatParams{Message: "Four.", ConversationID: id, Context: pictures(4)})), "")
		wantSame(t, fmt.Sprint(widthsSent()), "[[1 2 3] [1 2] [1 2 4]]")
	})
}
