package main

import (
	"net/http"
	"testing"

	"agent-ls/internal/testing/llmtest"
)

func TestDoctorChecksAndTimesCompletion(t *testing.T) {
	u := newUser(t)
	u.model.Handle(func(llmtest.Request) llmtest.Step { return llmtest.Says("Hello.") })
	u.settings("completion.model = 'ollama/coder'")
	u.env = append(u.env, "OLLAMA_HOST="+u.model.URL)
	for _, c := range []struct {
		answer llmtest.Step
		want   []string
	}{
		{llmtest.Says(" - b"), []string{"completion ollama/coder answered in ", " ms, and then in "}},
		{llmtest.Says(""), []string{"warn  completion", "It suggested nothing"}},
		{llmtest.Fails(http.StatusBadRequest, "coder does not support insert"), []string{"FAIL  completion", "trained for it"}},
		{llmtest.Fails(http.StatusNotFound, "model 'coder' not found"), []string{"FAIL  completion", "ollama pull coder"}},
	} {
		u.model.Fill(func(llmtest.Infill) llmtest.Step { return c.answer })
		u.run(1, "doctor").prints(c.want...)
	}
}
