// Package oauth signs the user in to MCP servers that need OAuth, and keeps their tokens. Start at Account.
// login.go runs the sign-in in a browser. handler.go adds the token to a connection's requests, and renews it.
package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"agent-ls/internal/json"
	"agent-ls/internal/store"
)

const (
	formatName    = "agent-ls mcp login"
	formatVersion = 1
)

// Account is the user's sign-in at one server. Every agent-ls process reads its file anew for each request, so a
// login, a logout or another process's renewal takes effect at once.
type Account struct {
	path, url string
}

// NewAccount does no I/O. The URL is part of an account's identity, so that a token never goes to another address.
func NewAccount(stateDir, serverName, url string) Account {
	name := fmt.Sprintf("%x-%x.json", digest(serverName), digest(url))
	return Account{path: filepath.Join(stateDir, "logins", name), url: url}
}

func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:12]
}

// login is the stored form of an Account, which docs/storage.md describes.
type login struct {
	store.Header
	AccessToken  string    `json:"accessToken,omitzero"`
	RefreshToken string    `json:"refreshToken,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
	TokenURL     string    `json:"tokenUrl,omitzero"`
	Resource     string    `json:"resource,omitzero"`
	ClientID     string    `json:"clientId,omitzero"`
	ClientSecret string    `json:"clientSecret,omitzero"`
	// SecretInHeader says that the client authenticates with HTTP Basic, and not in the request's body.
	SecretInHeader bool `json:"secretInHeader,omitzero"`
	// Scopes are those to ask for at the next login: the present ones, and any that the server has demanded since.
	Scopes []string `json:"scopes,omitempty"`
}

func (l *login) setToken(token *oauth2.Token) {
	l.AccessToken, l.Expiry = token.AccessToken, token.Expiry.UTC()
	if token.RefreshToken != "" {
		l.RefreshToken = token.RefreshToken
	}
}

// read returns an empty login where there is none. A damaged file counts as none, as signing in again replaces it.
func (a Account) read() (login, error) {
	data, err := os.ReadFile(a.path)
	if errors.Is(err, fs.ErrNotExist) {
		return login{}, nil
	} else if err != nil {
		return login{}, err
	}
	var stored login
	skipped, err := json.UnmarshalWhatFits(data, &stored)
	if stored.Version > formatVersion {
		return login{}, &store.NewerError{Path: a.path, Version: stored.Version}
	}
	isWhole := err == nil && !skipped && stored.Format == formatName
	if !isWhole {
		stored = login{}
	}
	return stored, nil
}

// update changes the stored login under a lock. A refresh token is often good for one use, so two processes must not
// both renew with it.
func (a Account) update(ctx context.Context, change func(*login) error) error {
	unlock, err := lockFile(ctx, a.path)
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := a.read()
	if err != nil {
		return err
	}
	if err := change(&stored); err != nil {
		return err
	}
	stored.Header = store.Header{Format: formatName, Version: formatVersion}
	return writePrivately(a.path, stored)
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// writePrivately replaces a file in one step, by one that only its owner can read.
func writePrivately(path string, stored login) error {
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // After the rename there is nothing to remove.
	_, err = file.Write(append(data, '\n'))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Stamp changes whenever the user signs in or out, and holds no secret.
func (a Account) Stamp() string {
	stored, _ := a.read()
	return string(digest(stored.AccessToken))
}

// Logout deletes the tokens of a server, at whatever URL it has had. It reports whether there were any.
func Logout(ctx context.Context, stateDir, serverName string) (found bool, err error) {
	dir := filepath.Join(stateDir, "logins")
	names, _ := fs.Glob(os.DirFS(dir), fmt.Sprintf("%x-*.json", digest(serverName))) // The pattern is well formed.
	for _, name := range names {
		// The lock keeps a renewal that is under way from writing the file again.
		unlock, err := lockFile(ctx, filepath.Join(dir, name))
		if err != nil {
			return false, err
		}
		err = os.Remove(filepath.Join(dir, name))
		unlock()
		if err != nil {
			return false, err
		}
	}
	return len(names) > 0, nil
}
