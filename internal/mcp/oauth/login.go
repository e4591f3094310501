package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"agent-ls/internal/config"
)

const loginTimeout = 10 * time.Minute

// Browser is the user's side of a sign-in.
type Browser struct {
	// Open sends the user to the page at which they sign in.
	Open func(url string)
	// Pasted may give, as a line, the address at which the browser ended up. That is for a browser on another machine,
	// which cannot reach our port.
	Pasted io.Reader
}

// Login has the user sign in, and stores the tokens. An earlier login stays until the new one has succeeded.
func (a Account) Login(ctx context.Context, server config.MCPServer, browser Browser) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, fmt.Errorf("nobody signed in within %v", loginTimeout))
	defer cancel()
	earlier, err := a.read()
	if err != nil {
		return err
	}
	request, response, err := a.challenge(ctx, server.Headers)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", server.CallbackPort))
	if err != nil {
		return fmt.Errorf("the browser needs a port to come back to: %w", err)
	}
	defer func() { _ = listener.Close() }() // The callback's server may have closed it.

	var resource string
	settings := clientSettings(server, "http://"+listener.Addr().String()+"/callback")
	settings.ScopeFilter = func(discovered []string) []string { return union(discovered, earlier.Scopes) }
	settings.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("its sign-in page is not a web address")
		}
		resource = page.Query().Get("resource")
		return browser.fetchCode(ctx, listener, page)
	}
	settings.NewTokenSource = func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		return oauth2.StaticTokenSource(token), a.update(ctx, func(stored *login) error {
			*stored = login{
				TokenURL: client.Endpoint.TokenURL, Resource: resource, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
				SecretInHeader: client.ClientSecret != "" && client.Endpoint.AuthStyle != oauth2.AuthStyleInParams, Scopes: client.Scopes,
			}
			stored.setToken(token)
			return nil
		})
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}
	// A server may answer strangers, and want a token only for some of its tools. Its metadata then says where to sign in.
	status := response.StatusCode
	response.StatusCode = http.StatusUnauthorized
	err = handler.Authorize(ctx, request, response)
	switch {
	case err == nil || resource != "":
		return err
	case status != http.StatusUnauthorized && status != http.StatusForbidden:
		return fmt.Errorf("it did not ask for a sign-in (it answered %s), and offers none: %w", response.Status, err)
	case server.ClientID == "" && strings.Contains(err.Error(), "regist"):
		return fmt.Errorf("%w. Register an application with the service, and set client_id and callback_port for the server", err)
	}
	return err
}

// challenge sends a request with no token, as the refusal says where to sign in.
func (a Account) challenge(ctx context.Context, headers map[string]string) (*http.Request, *http.Response, error) {
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"agent-ls","version":"1"}}}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, strings.NewReader(hello))
	if err != nil {
		return nil, nil, errors.New("its url must start with http:// or https:// and a host")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := clientThatStays().Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, fmt.Errorf("it cannot be reached: %w", failed.Err) // The outer error repeats the URL, which may hold a key.
	}
	// Only the headers matter, and the SDK would read a stream to its end.
	response.Body.Close()
	response.Body = http.NoBody
	return request, response, nil
}

// clientSettings identify agent-ls by the user's client_id, or else by registering it with the sign-in server.
func clientSettings(server config.MCPServer, callback string) *auth.AuthorizationCodeHandlerConfig {
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: &http.Client{Timeout: renewTimeout},
	}
	if server.ClientID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "agent-ls", RedirectURIs: []string{callback}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return settings
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: server.ClientID}
	if server.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: server.ClientSecret}
	}
	return settings
}

// fetchCode opens the sign-in page, and waits for the browser to come back with the outcome.
func (b Browser) fetchCode(ctx context.Context, listener net.Listener, page *url.URL) (*auth.AuthorizationResult, error) {
	outcomes := make(chan url.Values, 1)
	// Any web page can make the browser visit our port. Only the real answer knows the state.
	accept := func(query url.Values) bool {
		if query.Get("state") != page.Query().Get("state") || !query.Has("code") && !query.Has("error") {
			return false
		}
		select {
		case outcomes <- query:
		default:
		}
		return true
	}
	callback := &http.Server{ReadHeaderTimeout: renewTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if accept(r.URL.Query()) {
			fmt.Fprintln(w, "You can close this page. The terminal says how the sign-in went.")
		} else {
			http.Error(w, "This is not the sign-in that agent-ls is waiting for.", http.StatusBadRequest)
		}
	})}
	go func() { _ = callback.Serve(listener) }()
	defer func() {
		// The page gets a moment to reach the browser.
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = callback.Shutdown(brief)
	}()
	// A read of the terminal cannot be interrupted, so this goroutine ends with the process.
	go func() {
		for lines := bufio.NewScanner(b.Pasted); lines.Scan(); {
			if address, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && accept(address.Query()) {
				return
			}
		}
	}()
	b.Open(page.String())
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-outcomes:
		if query.Has("error") {
			return nil, fmt.Errorf("the sign-in was refused: %.300s", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	}
}
