package tools_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
)

// site is a web server on the loopback. A name under .localhost reaches it with no DNS, and stands for any host's name.
type site struct {
	url, host, port string
	requests        atomic.Int32
}

func (s *site) named(name string) string { return "http://" + name + ".localhost:" + s.port }

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()
	_, s.port, _ = strings.Cut(s.host, ":")
	return s
}

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func fetch(ed *lsptest.Editor, url string) agentproto.ToolResult {
	return ed.Tool("web_fetch", args{"url": url})
}

func withRules(t *testing.T, approval args) *lsptest.Editor {
	return startWith(t, lsptest.Config{Settings: args{"approval": approval}})
}

func TestAPageComesAsMarkdown(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	const html = `<title>T</title><script>run()</script><h1>Guide</h1><p>See <a href="/b">this</a>.<svg><text>icon</text></svg>` +
		`<pre><code class="language-go">a &lt; b</code></pre><table><tr><th>k<th>v<tr><td>1<td>2</table>`
	lateAccent := strings.Repeat("a", 2000) + "é"
	for want, handler := range map[string]http.HandlerFunc{
		"# Guide\n\nSee [this](/b).\n\n```go\na < b\n```\n\n| k | v |\n|---|---|\n| 1 | 2 |": page("text/html", html),
		"café":        page("text/html; charset=ISO-8859-1", "caf\xe9"),
		`{"a":"<b>"}`: page("application/json", `{"a":"<b>"}`),
		lateAccent:    page("text/plain", lateAccent),
	} {
		wantEqual(t, wantOK(t, fetch(ed, serve(t, handler).url)).Content, want)
	}
	wantFailure(t, fetch(ed, serve(t, page("application/pdf", "%PDF-\x00")).url), agentproto.CodeFailed, "application/pdf")
	wantFailure(t, fetch(ed, serve(t, http.NotFound).url), agentproto.CodeFailed, "404 Not Found", "page not found")
}

func TestAPageComesInPartsUpToALimit(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	whole := strings.Repeat("é line\n", 12_000)
	s, joined, offset := serve(t, page("text/plain", whole)), "", 0
	for parts := 0; offset < len(whole) && parts < 5; parts++ {
		result := wantOK(t, ed.Tool("web_fetch", args{"url": s.url, "offset": offset}))
		part, note, _ := strings.Cut(result.Content, "\n[Truncated")
		joined, offset = joined+part, offset+len(part)
		wantEqual(t, strings.Contains(note, fmt.Sprint("offset=", offset)), offset < len(whole))
	}
	wantEqual(t, joined == whole, true)

	endless := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for compressed := gzip.NewWriter(w); r.Context().Err() == nil; {
			_, _ = io.WriteString(compressed, whole)
			_ = compressed.Flush()
		}
	})
	wantIn(t, ed.Tool("web_fetch", args{"url": endless.url, "offset": 5<<20 - 8}).Content, "é line\n", "the limit is 5 MB")
}

func TestAnAllowanceCoversOneHost(t *testing.T) {
	t.Parallel()
	ed := start(t, nil)
	ed.Always(agentproto.AllowAlways)
	first, second := serve(t, page("text/plain", "1")), serve(t, page("text/plain", "2"))
	wantOK(t, fetch(ed, first.url+"/?to=/moved"))
	wantIn(t, lastQuestion(t, ed).Detail, first.host+" is on this machine", "web_fetch from "+first.host+" alone")
	wantOK(t, fetch(ed, first.url+"/other"))
	wantEqual(t, len(ed.Questions()), 1)

	ed = ed.Restart()
	ed.Always(agentproto.Deny)
	wantFailure(t, fetch(ed, first.url+"/?to="+second.url), agentproto.CodeDenied)
	wantEqual(t, lastQuestion(t, ed).Summary, "Follow a redirect to '"+second.url+"'")
	wantEqual(t, second.requests.Load(), 0)
	ed.Always(agentproto.Allow)
	wantData(t, fetch(ed, first.url+"/?to="+second.url), args{"url": second.url})
	wantEqual(t, len(ed.Questions()), 2)
}

func TestANameThatLeadsToAPrivateAddressAsksAboutTheAddress(t *testing.T) {
	t.Parallel()
	s := serve(t, page("text/plain", "inside"))
	for _, approval := range []args{{"auto": "high"}, {"allow": []string{"web_fetch", "web_fetch:*", "web_fetch:127.*", "web_fetch:docs.localhost"}}} {
		ed := withRules(t, approval)
		ed.Always(agentproto.Deny)
		wantFailure(t, fetch(ed, s.named("docs")), agentproto.CodeDenied)
		wantEqual(t, len(ed.Questions()), 1)
		wantIn(t, lastQuestion(t, ed).Summary, "Connect to "+s.host)
		wantFailure(t, fetch(ed, s.url), agentproto.CodeDenied)
	}
	wantEqual(t, s.requests.Load(), 0)

	ed := withRules(t, args{"allow": []string{"web_fetch:*.localhost", "web_fetch:" + s.host}})
	wantEqual(t, fetch(ed, s.named("docs")).Content, "inside")
	wantEqual(t, len(ed.Questions()), 0)
}

func TestDenyRulesStopAFetchAtAnyHop(t *testing.T) {
	t.Parallel()
	open, closed := serve(t, nil), serve(t, page("text/plain", "canary"))
	for rule, url := range map[string]string{
		"shell_network":                  closed.url,
		"web_fetch":                      closed.url,
		"web_fetch:docs.localhost":       closed.named("API.Docs"),
		"web_fetch:" + closed.host:       open.url + "/?to=" + closed.url,
		"web_fetch:[::1]:" + closed.port: closed.named("docs"),
	} {
		wantFailure(t, fetch(withRules(t, args{"deny": []string{rule}}), url), agentproto.CodeDenied, rule)
	}
	wantEqual(t, closed.requests.Load(), 0)
}

func TestURLsThatCannotBeFetched(t *testing.T) {
	t.Parallel()
	ed := start(t, files{"a": "canary"})
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) })
	for _, url := range []string{ed.URI("a"), "http://me:pw@" + s.host, "http:///a", s.named("é"), s.url + "0000", s.url + "/" + strings.Repeat("a", 5000)} {
		wantFailure(t, fetch(ed, url), agentproto.CodeInvalidArguments)
	}
	wantEqual(t, len(ed.Questions()), 0)
	wantFailure(t, fetch(ed, s.url+"/?to="+ed.URI("a")), agentproto.CodeFailed, "must start with http")
	wantFailure(t, fetch(ed, s.url), agentproto.CodeFailed, "limit of 5 times")
}

func TestTheModelFetchesInEveryModeOnlyAfterAQuestion(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{API: llmtest.Anthropic})
	s := serve(t, page("image/png", pngOf(t, blank(4, 3))))
	for i, mode := range []agentproto.Mode{agentproto.ModePlan, agentproto.ModeAuto} {
		ed.model.Script(llmtest.Calls("web_fetch", args{"url": s.named("docs")}), llmtest.Says("Done."))
		ed.Chat(agentproto.ChatParams{Message: "go", Mode: mode})
		wantImage(t, ed.lastRequest().Results()[0], "png", 4, 3)
		wantEqual(t, len(ed.Questions()), 2*(i+1))
	}
}

func TestStoppingATurnEndsItsFetch(t *testing.T) {
	t.Parallel()
	ed := startWithModel(t, lsptest.Config{})
	arrived, left := make(chan struct{}), make(chan struct{})
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
		close(left)
	})
	ed.model.Script(llmtest.Calls("web_fetch", args{"url": s.url}))
	turn := ed.Begin(agentproto.ChatParams{Message: "go"})
	<-arrived
	turn.Cancel()
	<-left
	wantEqual(t, turn.Results()[0].Summary, "Stopped")
}
