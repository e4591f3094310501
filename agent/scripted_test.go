package agent_test

import (
	"context"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

type chatParams = agentproto.ChatParams

// scripted starts an editor that denies each question, and a model that takes the steps and then says "Done.".
func scripted(t *testing.T, config lsptest.Config, steps ...llmtest.Step) (*lsptest.Editor, *llmtest.Server) {
	t.Helper()
	config.Model, config.Flags.Approve = llmtest.Start(t, steps...), true
	config.Model.Handle(func(llmtest.Request) llmtest.Step { return says("Done.") })
	return lsptest.Start(t, config), config.Model
}

func inEachFormat(t *testing.T, test func(t *testing.T, api string)) {
	t.Parallel()
	for _, api := range llmtest.APIs() {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			test(t, api)
		})
	}
}

func newestRequest(model *llmtest.Server) llmtest.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

func wantSame[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

// outcomes lists a turn's results, each as its code or "ok".
func outcomes(turn *lsptest.Turn) string {
	var codes []string
	for _, result := range turn.Results() {
		codes = append(codes, map[bool]string{true: "ok", false: result.Code}[result.OK])
	}
	return strings.Join(codes, " ")
}

// leaveUnanswered makes each question wait until the server withdraws it, and reports that.
func leaveUnanswered(ed *lsptest.Editor) <-chan struct{} {
	withdrawn := make(chan struct{}, 8)
	ed.Handle(agentproto.MethodApprove, func(ctx context.Context, _ json.RawMessage) (any, error) {
		<-ctx.Done()
		withdrawn <- struct{}{}
		return nil, ctx.Err()
	})
	return withdrawn
}

func writing(path, content string) args { return args{"path": path, "content": content} }
