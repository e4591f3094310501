package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

func TestNamesTellFoldersApart(t *testing.T) {
	t.Parallel()
	model := llmtest.Start(t, says("."))
	ed := lsptest.Start(t, lsptest.Config{Model: model, NoWorkspace: true, Files: files{
		"api/src/a.ts": "of the api\n", "x/app/src/a.ts": "of x\n", "y/app/src/a.ts": "of y\n", "y/app/my notes.md": "one\ntwo\n",
	}})
	ed.Notify("workspace/didChangeWorkspaceFolders", args{"event": args{
		"added": []args{{"uri": ed.URI("api")}, {"uri": ed.URI("x/app")}, {"uri": ed.URI("y/app")}}, "removed": []args{},
	}})
	resolve := func(reference string) agentproto.ResolvePathResult {
		return lsptest.Must[agentproto.ResolvePathResult](ed, agentproto.MethodResolvePath, args{"reference": reference})
	}

	names := lsptest.Must[agentproto.CompletePathResult](ed, agentproto.MethodCompletePath, args{"query": "a.ts"}).Paths
	if len(names) != 3 {
		t.Fatalf("%q", names)
	}
	for _, name := range names {
		if got := resolve(name).URI; got != ed.URI(name) {
			t.Fatalf("%s is %s", name, got)
		}
	}
	turn := ed.Ask("compare @y/app/src/a.ts with @src/a.ts")
	wantIn(t, turn.AwaitEvent(agentproto.EventStart).Attachments, "[y/app/src/a.ts api/src/a.ts]")
	wantIn(t, model.Requests()[0].Last().Text, "of y", "of the api")

	notes := agentproto.ContextItem{URI: ed.URI("y/app/my notes.md"), Range: new(lsptest.Lines(0, 2))}
	described := lsptest.Must[agentproto.DescribeContextResult](ed, agentproto.MethodDescribeContext,
		agentproto.DescribeContextParams{Context: []agentproto.ContextItem{notes, notes, {Label: "log", Text: "x"}}})
	wantIn(t, described.Items, `[{Index:0 Label:y/app/my notes.md:1-2 Mention:@"y/app/my notes.md":1-2} {Index:2 Label:log Mention:}]`)
	wantIn(t, resolve("x/app/"), "Directory:true")
	ed.WriteDisk("outside.txt", "x")
	for _, outside := range []string{"../outside.txt", "api/../outside.txt", filepath.Join(ed.Root, "outside.txt"), ""} {
		if got := resolve(outside); got.URI != "" {
			t.Fatalf("%q is %+v", outside, got)
		}
	}
}

func TestAKeyIsCheckedBeforeItIsSaved(t *testing.T) {
	t.Parallel()
	// Like OpenRouter, this lists its models for anyone.
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/key") && r.Header.Get("Authorization") != "Bearer sk-or-the-right-key" {
			http.Error(w, `{"error":{"message":"User not found.","code":401}}`, http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"data":[{"id":"some/model"}]}`)
	}))
	defer router.Close()
	ed := lsptest.Start(t, lsptest.Config{Settings: args{"providers": args{"custom": args{"base_url": router.URL + "/v1"}}}})
	check := func(name, address, key string) agentproto.CheckProviderResult {
		return lsptest.Must[agentproto.CheckProviderResult](ed, agentproto.MethodCheckProvider, args{"name": name, "baseUrl": address, "apiKey": key})
	}

	wrong := check("openrouter", router.URL+"/v1", "sk-or-the-wrong-key")
	wantIn(t, wrong, "OK:false", "Reason:auth", "refused the key")
	wantNotIn(t, wrong, "api_key", "wrong-key")
	wantIn(t, check("openrouter", router.URL+"/v1", " sk-or-the-right-key\n"), "OK:true", "[openrouter/some/model]")
	wantIn(t, check("custom-2", router.URL+"/v1", ""), "OK:true", "[custom-2/some/model]")
	wantIn(t, check("custom-2", "no address", ""), "OK:false", "http://")

	listed := lsptest.Must[agentproto.ListProvidersResult](ed, agentproto.MethodListProviders, nil).Providers
	wantIn(t, listed[3], "Name:openrouter", "URL:none", "Key:required", "SetUp:false")
	wantIn(t, listed[len(listed)-2], "Name:custom ", "SetUp:true")
	wantIn(t, listed[len(listed)-1], "Name:custom-2", "URL:required", "Custom:true")
}

func TestATurnChoosesItsReasoningEffort(t *testing.T) {
	for api, want := range map[string]struct{ model, efforts string }{
		llmtest.Anthropic: {"claude-opus-4-6", "[low medium high max]"},
		llmtest.Responses: {"gpt-5.2", "[low medium high xhigh]"},
		llmtest.Chat:      {"gpt-oss-20b", "[low medium high]"},
	} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			model := llmtest.Start(t, says("."), says("."), says("."))
			provider, _, _ := strings.Cut(model.Settings(api)["model"].(string), "/")
			ed := lsptest.Start(t, lsptest.Config{Model: model, API: api, Settings: args{"model": provider + "/" + want.model}})
			wantIn(t, lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, nil).Efforts, want.efforts)
			wantIn(t, lsptest.Must[agentproto.ListModelsResult](ed, agentproto.MethodListModels, nil).Models[0].Efforts, want.efforts)

			ed.Chat(agentproto.ChatParams{Message: "hi", Effort: "low"}).Then("again")
			wantIn(t, string(model.Requests()[0].Raw), `effort":"low"`)
			wantNotIn(t, string(model.Requests()[1].Raw), `effort"`)

			ignored := ed.Chat(agentproto.ChatParams{Message: "hi", Effort: "frantic"})
			wantIn(t, ignored.Events(agentproto.EventNotice), "Code:effort")
			wantNotIn(t, string(model.Requests()[2].Raw), "frantic")
		})
	}
}
