package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/json"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/lsptest"
	"agent-ls/internal/testing/mcptest"
)

// service is an MCP server behind its own authorization server. Each refresh token is good for one use.
type service struct {
	*httptest.Server
	mu                      sync.Mutex
	authorized              url.Values // the latest request for a code
	access, refresh, scope  string
	renewals, lifetime      int
	needsScope, clientLogin string
	isDown, refusesUser     bool
}

func newService(u *user, moreSettings string) *service {
	s := &service{lifetime: 3600}
	notes := mcptest.Start(u, "whoami")
	notes.Handle("tools/call", func(json.RawMessage) string { return mcptest.Text("you are " + s.access) })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		s.serve(w, r, notes)
	}))
	u.Cleanup(s.Close)
	u.settings(fmt.Sprintf("mcp.notes.url = '%s/mcp'\n%s", s.URL, moreSettings))
	return s
}

func (s *service) serve(w http.ResponseWriter, r *http.Request, notes http.Handler) {
	switch r.URL.Path {
	case "/resource":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":["%[1]s"],"scopes_supported":["read"]}`, s.URL)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",`+
			`"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"],"response_types_supported":["code"]}`, s.URL)
	case "/register":
		if s.clientLogin != "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		s.authorized = r.URL.Query()
		outcome := map[bool]string{false: "code=granted", true: "error=access_denied"}[s.refusesUser]
		http.Redirect(w, r, s.authorized.Get("redirect_uri")+"?"+outcome+"&state="+s.authorized.Get("state"), http.StatusFound)
	case "/token":
		s.grant(w, r)
	case "/mcp":
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		switch {
		case s.access == "" || r.Header.Get("Authorization") != "Bearer "+s.access:
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.URL+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(string(body), "tools/call") && !strings.Contains(s.scope, s.needsScope):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+s.needsScope+`"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			notes.ServeHTTP(w, r)
		}
	default:
		http.NotFound(w, r)
	}
}

func (s *service) grant(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	isClient := s.clientLogin == "" && r.FormValue("client_id") == "registered" || id+":"+secret == s.clientLogin
	isRenewal := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == s.refresh
	isLogin := r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.authorized.Get("code_challenge")
	switch {
	case s.isDown:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case !isClient || !isRenewal && !isLogin || r.FormValue("resource") != s.URL+"/mcp":
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	case isRenewal:
		s.renewals++
	}
	s.access, s.refresh, s.scope = rand.Text(), rand.Text(), s.authorized.Get("scope")
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":%d}`, s.access, s.refresh, s.lifetime)
}

func (s *service) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// logIn plays the browser. A remote one cannot follow the last redirect, so its address is pasted.
func (u *user) logIn(status int, isRemote bool) outcome {
	u.Helper()
	var stderr strings.Builder
	cmd := u.command("mcp", "login", "notes", "--no-browser")
	cmd.Stderr = &stderr
	keyboard, _ := cmd.StdinPipe()
	screen, _ := cmd.StdoutPipe()
	u.must(cmd.Start())
	var stdout string
	for lines := bufio.NewScanner(screen); lines.Scan(); stdout += lines.Text() + "\n" {
		page, isPage := strings.CutPrefix(lines.Text(), "  ")
		if !isPage {
			continue
		}
		browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		visit := func(address string) (next string) {
			response, err := browser.Get(address)
			u.must(err)
			defer response.Body.Close()
			return response.Header.Get("Location")
		}
		callback := visit(page)
		visit(callback + "-of-another-login")
		if isRemote {
			fmt.Fprintln(keyboard, callback)
		} else {
			visit(callback)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		u.Fatalf("login: %v, want status %d\n%s%s", err, status, stdout, &stderr)
	}
	return outcome{u.T, stdout, stderr.String()}
}

func (u *user) whoami(status int) outcome {
	u.Helper()
	return u.run(status, "tool", "--yes", "mcp_notes_whoami")
}

func (u *user) logins() []string {
	files, _ := filepath.Glob(filepath.Join(u.home, ".local", "state", "agent-ls", "logins", "*.json"))
	return files
}

const loginAdvice = "`agent-ls mcp login notes`"

func TestLoginIsKeptRenewedAndEnded(t *testing.T) {
	u := newUser(t)
	s := newService(u, "")
	u.model.Handle(probeAnswer)
	u.run(1, "doctor").prints("FAIL  MCP", loginAdvice)
	u.logIn(0, false).prints(`Signed in to "notes"`)
	u.whoami(0).prints("you are ***")
	info, err := os.Stat(u.logins()[0])
	u.must(err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token's mode is %v", info.Mode())
	}

	// Processes that find the token refused at the same time renew it once between them.
	s.with(func() { s.access = "withdrawn" })
	var together sync.WaitGroup
	for range 3 {
		together.Go(func() {
			if out, err := u.command("tool", "--yes", "mcp_notes_whoami").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	together.Wait()
	s.with(func() { wantParts(t, fmt.Sprint("renewals=", s.renewals, "."), "renewals=1.") })

	s.with(func() { s.access, s.isDown = "withdrawn", true })
	u.run(1, "doctor").prints("could not be renewed", "503")
	s.with(func() { s.isDown = false })
	u.whoami(0)

	u.run(0, "mcp", "logout", "notes").prints("Signed out")
	u.run(0, "mcp", "logout", "notes").prints("not signed in")
	u.run(1, "doctor").prints(loginAdvice)
	if left := u.logins(); left != nil {
		t.Errorf("logout left %q", left)
	}
}

func TestRunningEditorFollowsLogins(t *testing.T) {
	u := newUser(t)
	s := newService(u, "approval.allow = ['mcp_*']")
	ed := lsptest.Start(t, lsptest.Config{Home: u.home})
	problems := func() string {
		return fmt.Sprint(lsptest.Must[agentproto.Status](ed, agentproto.MethodStatus, object{"checkMcp": true}).Problems)
	}
	whoami := func() string {
		result := ed.Tool("mcp_notes_whoami", object{})
		return result.Message + result.Content
	}
	wantParts(t, problems(), loginAdvice)
	s.with(func() { s.lifetime = 1 })
	u.logIn(0, true)
	s.with(func() { s.lifetime = 3600 })
	wantParts(t, whoami()+problems(), "you are", "[]")
	s.with(func() { wantParts(t, fmt.Sprint("renewals=", s.renewals, "."), "renewals=1.") })

	s.with(func() { s.needsScope = "write" })
	wantParts(t, whoami(), "needs more rights", loginAdvice)
	u.logIn(0, false)
	s.with(func() { wantParts(t, s.scope, "read", "write") })
	wantParts(t, whoami(), "you are")

	s.with(func() { s.access, s.refresh = "withdrawn", "withdrawn" })
	wantParts(t, whoami(), loginAdvice)
	wantParts(t, problems(), loginAdvice)
	u.logIn(0, false)
	wantParts(t, whoami()+problems(), "you are", "[]")
}

func TestLoginAsARegisteredApplication(t *testing.T) {
	u := newUser(t)
	s := newService(u, "")
	s.with(func() { s.clientLogin = "mine:hush-hush" })
	u.logIn(1, false).remarks("client_id")
	u.settings(fmt.Sprintf("mcp.notes = {url = '%s/mcp', client_id = 'mine', client_secret = 'hush-hush'}", s.URL))
	u.logIn(0, false)
	s.with(func() { s.access = "withdrawn" })
	u.whoami(0)
}

func TestLoginThatFailsSaysWhyAndLosesNothing(t *testing.T) {
	u := newUser(t)
	open := mcptest.Start(t).Settings("json")["url"]
	s := newService(u, fmt.Sprintf("mcp.program.command = ['x']\nmcp.keyed = {url = '%s', headers.authorization = 'x'}", open))
	u.run(1, "mcp", "login", "notez").remarks("--url", "keyed, notes, program")
	u.run(1, "mcp", "login", "program").remarks("is a program")
	u.run(1, "mcp", "login", "keyed").remarks("Authorization header")
	u.run(1, "mcp", "login", "open", "--url", fmt.Sprint(open)).remarks("did not ask for a sign-in")
	u.run(2, "mcp")
	u.logIn(0, false)
	s.with(func() { s.refusesUser = true })
	u.logIn(1, false).remarks("access_denied")
	u.whoami(0)

	// The token goes only to the address that it was made for.
	u.settings(fmt.Sprintf("mcp.notes.url = '%s/mcp?other'", s.URL))
	u.whoami(1)
}

func TestStoredLoginOfEachVersion(t *testing.T) {
	u := newUser(t)
	s := newService(u, "")
	u.model.Handle(probeAnswer)
	u.logIn(0, false)
	file := u.logins()[0]
	s.with(func() { s.access, s.refresh = "withdrawn", "kept" })
	u.write(file, fmt.Sprintf(`{"format":"agent-ls mcp login","version":1,"accessToken":"old","refreshToken":"kept","expiry":"2020-01-02T03:04:05Z",`+
		`"tokenUrl":"%s/token","resource":"%[1]s/mcp","clientId":"registered","scopes":["read"]}`, s.URL))
	u.whoami(0)
	u.write(file, `{"format":"agent-ls mcp login","version":2}`)
	u.logIn(1, false).remarks("newer")
	u.write(file, `{"format":"agent-ls mcp`)
	u.run(1, "doctor").prints(loginAdvice)
	u.logIn(0, false)
	u.whoami(0)
}

func probeAnswer(llmtest.Request) llmtest.Step { return llmtest.Says("Done.") }
