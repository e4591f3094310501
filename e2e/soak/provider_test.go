//go:build linux

package soak

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
)

// provider plays the scripts, and checks the history that it is sent.
type provider struct {
	*llmtest.Server
	soak *soak

	mu      sync.Mutex
	scripts map[string]*script
}

// failure spoils the answer to one request.
type failure struct {
	name  string
	spoil func(whole llmtest.Step) llmtest.Step
}

func newProvider(s *soak) *provider {
	p := &provider{Server: llmtest.Start(s.t), soak: s, scripts: map[string]*script{}}
	p.Handle(p.answer)
	return p
}

// settings has each format twice: the hasty one soon gives up on a stall.
func (p *provider) settings() args {
	providers := args{}
	for _, api := range llmtest.APIs() {
		providers[api] = args{"api": api, "base_url": p.URL, "api_key": llmtest.Key}
		providers["hasty-"+api] = args{"api": api, "base_url": p.URL, "api_key": llmtest.Key, "idle_timeout": "100ms"}
	}
	return args{"model": llmtest.Chat + "/scripted", "providers": providers}
}

func (p *provider) expect(c *script) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scripts[fmt.Sprint(c.number)] = c
}

func (p *provider) hangUp() {
	p.Forget()
	p.CloseConnections()
}

func (p *provider) answer(request llmtest.Request) llmtest.Step {
	p.soak.count("requests to the model")
	wantNoSecret(p.soak.t, "a request to the model", request.Raw)
	var numbers []string
	index := 0
	for _, message := range request.Messages {
		if message.Role == llm.RoleTool {
			index++
		}
		for _, rest := range strings.Split(message.Text, "<turn ")[1:] {
			number, _, _ := strings.Cut(rest, ">")
			if slices.Contains(numbers, number) {
				p.soak.t.Errorf("the model was sent turn %s twice", number)
			}
			numbers, index = append(numbers, number), 0
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	step := p.scripts[numbers[len(numbers)-1]].steps[index]
	reply := llmtest.Says(step.text).Thinks("Let me see. ")
	for _, call := range step.calls {
		reply = reply.Calls(call.tool, call.arguments)
	}
	if step.attempts++; step.attempts > len(step.failures) {
		return reply
	}
	failure := step.failures[step.attempts-1]
	p.soak.count(failure.name)
	return failure.spoil(reply)
}

const errorPage = "<!DOCTYPE html><html><title>Bad gateway</title><body>Authorization: Bearer " + llmtest.Key + "</body></html>"

func (s *soak) providerFaults() []fault {
	spoiled := func(c *script, name string, times int, spoil func(llmtest.Step) llmtest.Step) {
		step := pick(c.random, c.steps...)
		step.failures = append(step.failures, slices.Repeat([]failure{{name, spoil}}, times)...)
	}
	const retried, fatal = false, true
	answers := func(mayFail bool, times int, replies ...llmtest.Step) func(*script, string) {
		return func(c *script, name string) {
			reply := pick(c.random, replies...)
			c.mayFail = c.mayFail || mayFail
			spoiled(c, name, times, func(llmtest.Step) llmtest.Step { return reply })
		}
	}
	limited, down := llmtest.Fails(429, "Slow down, "+llmtest.Key), llmtest.Fails(503, "Overloaded")
	return []fault{
		{"provider: a stream cut at any byte", func(c *script, name string) {
			for range 2 {
				at := c.random.IntN(4000)
				spoiled(c, name, 1, func(whole llmtest.Step) llmtest.Step { return whole.CutAt(at) })
			}
		}},
		{"provider: a stall", func(c *script, name string) {
			c.model, c.mayFail = "hasty-"+c.model, true
			early := c.random.IntN(2) == 0
			spoiled(c, name, 1, func(whole llmtest.Step) llmtest.Step {
				if early {
					whole = down
				}
				return whole.HeldUntil(make(chan struct{}))
			})
		}},
		{"provider: 429 with Retry-After", answers(retried, 2, limited.WithHeader("Retry-After", "0"), limited.WithHeader("Retry-After", "0.02"))},
		{"provider: 5xx with Retry-After", answers(retried, 2, down.WithHeader("Retry-After", "0"), down.WithHeader("Retry-After", "Mon, 02 Jan 2006 15:04:05 GMT"))},
		{"provider: 429 without Retry-After", answers(retried, 1, limited.WithoutRetryAfter())},
		{"provider: 5xx without Retry-After", answers(retried, 1, down.WithoutRetryAfter(), llmtest.Fails(500, "Oops").WithoutRetryAfter())},
		{"provider: errors that do not end", answers(fatal, 5, limited, down, limited.WithHeader("Retry-After", "3600"))},
		{"provider: an HTML page", answers(fatal, 1, llmtest.Raw(502, errorPage), llmtest.Raw(200, errorPage), llmtest.Raw(403, errorPage))},
		{"provider: invalid JSON", answers(fatal, 1, llmtest.Raw(200, "data: {\"type\": \"\n\n"), llmtest.Raw(200, `{"error": `), llmtest.Raw(500, `{"error": [`))},
		{"provider: a refusal that quotes the key", answers(fatal, 1, llmtest.Fails(401, "Incorrect API key: "+llmtest.Key))},
	}
}
