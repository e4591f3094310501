package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	renewTimeout = 15 * time.Second
	// A token is renewed this long before it expires, so that it outlives the request.
	renewAhead = 10 * time.Second
)

var (
	// ErrNeedsLogin means that the server wants a token, and only the user can get one.
	ErrNeedsLogin = errors.New("it needs you to sign in")
	// ErrNeedsScope means that the server refused one request, and that the next login will ask for the rights it named.
	ErrNeedsScope = errors.New("it needs more rights than you granted")
	// ErrNotRenewed means that the sign-in server failed, and that the login may work again later.
	ErrNotRenewed = errors.New("its token could not be renewed")
	// ErrForbidden means that the server refused one request, and did not say that signing in would help.
	ErrForbidden = errors.New("it answered 403 Forbidden")
)

// Handler is the SDK's auth.OAuthHandler for a stored login. It never opens a browser, as nobody may be watching.
type Handler struct {
	Account
	// sent is the latest token that went to the server.
	sent atomic.Pointer[string]
}

// SentToken returns the token that the server could repeat in what it says, or "".
func (h *Handler) SentToken() string {
	if token := h.sent.Load(); token != nil {
		return *token
	}
	return ""
}

// TokenSource returns nil where the user has not signed in, so that the request goes without a token.
func (h *Handler) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	stored, err := h.read()
	if err != nil || stored.AccessToken == "" {
		return nil, err
	}
	isExpiring := !stored.Expiry.IsZero() && time.Until(stored.Expiry) < renewAhead
	// If this fails the old token is sent. It may still be good, and if it is not, Authorize reports why.
	if isExpiring && h.renew(ctx, stored.AccessToken) == nil {
		stored, err = h.read()
	}
	h.sent.Store(&stored.AccessToken)
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: stored.AccessToken}), err
}

// Authorize is called after a 401 or a 403. If it returns nil, the SDK sends the request once more.
func (h *Handler) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return h.renew(ctx, strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	i := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["error"] == "insufficient_scope" })
	if i < 0 {
		return ErrForbidden
	}
	return errors.Join(ErrNeedsScope, h.update(ctx, func(stored *login) error {
		stored.Scopes = union(stored.Scopes, strings.Fields(challenges[i].Params["scope"]))
		return nil
	}))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// renew replaces a token that is no longer good, unless another request or process has just done so.
func (h *Handler) renew(ctx context.Context, spent string) error {
	if stored, err := h.read(); err == nil && stored.AccessToken == "" {
		return ErrNeedsLogin
	}
	// A renewal that was cancelled halfway could spend the refresh token, and lose the new one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	return h.update(ctx, func(stored *login) error {
		if stored.AccessToken != spent && stored.AccessToken != "" {
			return nil
		}
		if stored.RefreshToken == "" {
			return ErrNeedsLogin
		}
		token, err := stored.refresh(ctx)
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			stored.setToken(token)
			return nil
		case !answered:
			return fmt.Errorf("%w: %w", ErrNotRenewed, err)
		case refusal.Response.StatusCode >= http.StatusInternalServerError || refusal.Response.StatusCode == http.StatusTooManyRequests:
			return fmt.Errorf("%w: the sign-in server answered %s", ErrNotRenewed, refusal.Response.Status)
		}
		return ErrNeedsLogin
	})
}

// refresh asks for a new token. MCP wants the resource named here too, which only this grant of the library can add.
func (l *login) refresh(ctx context.Context) (*oauth2.Token, error) {
	grant := clientcredentials.Config{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, TokenURL: l.TokenURL, AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.RefreshToken}, "resource": {l.Resource}},
	}
	if l.SecretInHeader {
		grant.AuthStyle = oauth2.AuthStyleInHeader
	}
	return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, clientThatStays()))
}

// clientThatStays follows no redirect, which could take a secret elsewhere.
func clientThatStays() *http.Client {
	return &http.Client{Timeout: renewTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
