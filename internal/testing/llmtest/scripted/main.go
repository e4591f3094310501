// Scripted serves llmtest's model to tests that are not written in Go. It prints its URL on one
// line, and runs until it is interrupted or, with -stdin, until its standard input ends.
//
// The model's APIs are under /v1. These take and give JSON:
//
//	GET  /control/settings?api=NAME  initializationOptions that select it (default openai-chat)
//	POST /control/steps              appends a list of steps
//	POST /control/release            lets the oldest held step go on
//	GET  /control/requests?wait=N    the requests, once there are N: {system, tools, messages, ...}
//	POST /control/suggestions        sets the completions: {"END OF THE PREFIX": "text"}; any other prefix gets none
//	GET  /control/infills            the requests for completions: {Prefix, Suffix, ...}
//	GET  /control/faults             refused and unscripted requests; a test expects []
//	POST /control/reset              starts afresh: no steps, requests or faults
//
// A step is {"text", "reasoning", "calls": [{"name", "arguments"}], "stop": "length" or "refusal",
// "hold": true, "cutAt": BYTES}, or {"status": 500, "error": "message"}. Every field is optional.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"

	jsonv2 "github.com/go-json-experiment/json"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
)

func main() {
	watchStdin := flag.Bool("stdin", false, "exit when standard input ends")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *watchStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // An error ends the input too.
			stop()
		}()
	}
	server := httptest.NewServer(&control{model: llmtest.New()})
	fmt.Println(server.URL)
	<-ctx.Done()
}

type step struct {
	Text, Reasoning, Error string
	Calls                  []struct {
		Name      string
		Arguments any
	}
	Stop          llm.Stop
	Hold          bool
	Status, CutAt int
}

type control struct {
	mu    sync.Mutex
	model *llmtest.Server
	held  []chan struct{}
}

func (c *control) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	model := c.model
	c.mu.Unlock()
	var answer any = struct{}{}
	var err error
	switch r.Method + " " + r.URL.Path {
	case "GET /control/settings":
		settings := model.Settings(cmp.Or(r.FormValue("api"), llmtest.Chat))
		settings["providers"].(map[string]any)["test"].(map[string]any)["base_url"] = "http://" + r.Host + "/v1"
		answer = settings
	case "POST /control/steps":
		err = c.script(r.Body)
	case "POST /control/release":
		err = c.release()
	case "GET /control/requests":
		answer, err = requests(r, model)
	case "POST /control/suggestions":
		err = suggest(r.Body, model)
	case "GET /control/infills":
		answer = model.Infills()
	case "GET /control/faults":
		answer = model.Faults()
	case "POST /control/reset":
		c.mu.Lock()
		c.model, c.held = llmtest.New(), nil
		c.mu.Unlock()
		model.Close()
	default:
		// Otherwise the reply's first bytes close the request's body under the proxy, which then breaks off.
		_ = http.NewResponseController(w).EnableFullDuplex()
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: model.URL[len("http://"):]}).ServeHTTP(w, r)
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = jsonv2.MarshalWrite(w, answer, json.Options) // It fails only where the client has left.
}

func (c *control) script(body io.Reader) error {
	var steps []step
	if err := jsonv2.UnmarshalRead(body, &steps, json.Options, jsonv2.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("want a list of steps: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range steps {
		built := llmtest.Says(s.Text).Thinks(s.Reasoning).Stops(s.Stop)
		for _, call := range s.Calls {
			built = built.Calls(call.Name, call.Arguments)
		}
		if s.Status != 0 {
			built = llmtest.Fails(s.Status, s.Error)
		}
		if s.CutAt > 0 {
			built = built.CutAt(s.CutAt)
		}
		if s.Hold {
			release := make(chan struct{})
			c.held, built = append(c.held, release), built.HeldUntil(release)
		}
		c.model.Script(built)
	}
	return nil
}

func suggest(body io.Reader, model *llmtest.Server) error {
	var byEnding map[string]string
	if err := jsonv2.UnmarshalRead(body, &byEnding, json.Options); err != nil {
		return fmt.Errorf("want an object of texts: %w", err)
	}
	model.Fill(func(request llmtest.Infill) llmtest.Step {
		for ending, text := range byEnding {
			if strings.HasSuffix(request.Prefix, ending) {
				return llmtest.Says(text)
			}
		}
		return llmtest.Says("")
	})
	return nil
}

func (c *control) release() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.held) == 0 {
		return errors.New("no step is held")
	}
	close(c.held[0])
	c.held = c.held[1:]
	return nil
}

func requests(r *http.Request, model *llmtest.Server) (any, error) {
	if n, _ := strconv.Atoi(r.FormValue("wait")); n > 0 {
		if _, err := model.Await(r.Context(), n); err != nil {
			return nil, err
		}
	}
	var list []map[string]any
	for _, request := range model.Requests() {
		list = append(list, map[string]any{
			"api": request.API, "model": request.Model, "system": request.System, "tools": request.Tools, "messages": request.Messages,
		})
	}
	return list, nil
}
