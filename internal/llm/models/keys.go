package models

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/llm"
)

const (
	// A password manager may be waiting for a fingerprint.
	keyCommandTimeout = time.Minute
	maxKeyOutputBytes = 64 << 10
)

// Redact replaces every known key in text, those of unused providers too.
func (c *Catalog) Redact(text string) string {
	c.keys.mu.RLock()
	defer c.keys.mu.RUnlock()
	for _, key := range c.keys.longestFirst {
		text = strings.ReplaceAll(text, key, "[redacted]")
	}
	return text
}

// KeyVariables names the environment variables that may hold a model's key.
func (c *Catalog) KeyVariables() []string {
	// We never read this one, but other tools keep Gemini's key in it.
	names := []string{"GOOGLE_API_KEY"}
	for _, p := range presets {
		names = append(names, p.keyVariable, p.tokenVariable)
	}
	for _, p := range c.settings.Providers {
		names = append(names, p.APIKeyEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// keyring holds the keys to redact.
type keyring struct {
	mu sync.RWMutex
	// The longest key is replaced first, because one key may contain another.
	longestFirst []string
}

func (r *keyring) add(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.longestFirst, key) {
		r.longestFirst = append(r.longestFirst, key)
	}
	slices.SortFunc(r.longestFirst, func(a, b string) int { return len(b) - len(a) })
}

func trimKey(key string) string { return strings.Trim(key, " \t\r\n\uFEFF") }

func (c *Catalog) knownKeys() (keys []string) {
	for _, variable := range c.KeyVariables() {
		keys = append(keys, c.getenv(variable))
	}
	for _, p := range presets {
		keys = append(keys, keysInURL(c.env(p.urlVariable))...)
		keys = append(keys, secretValues(parseHeaders(c.env(p.headersVariable)))...)
	}
	for _, p := range c.settings.Providers {
		keys = slices.Concat(keys, []string{p.APIKey}, secretValues(p.Headers), keysInURL(p.BaseURL))
	}
	for _, server := range c.settings.MCP {
		keys = slices.Concat(keys, secretValues(server.Headers), secretValues(server.Env), keysInURL(server.URL))
		for _, value := range server.Env {
			keys = append(keys, keysInURL(value)...) // such as a database's address
		}
	}
	return keys
}

// secretValues returns the headers or variables whose names suggest a secret. Others, such as paths, must stay
// readable.
func secretValues(values map[string]string) (keys []string) {
	endings := []string{"key", "token", "secret", "password", "passwd", "_pass", "auth", "authorization", "cookie"}
	for name, value := range values {
		if slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(strings.ToLower(name), end) }) {
			keys = append(keys, strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic "))
		}
	}
	return keys
}

func keysInURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	values := map[string]string{}
	for name, list := range u.Query() {
		values[name] = list[0]
	}
	password, _ := u.User.Password()
	return append(secretValues(values), password)
}

// key returns a provider's key, if any, and names the setting or variable that supplies it, or that the user should set.
func (c *Catalog) key(ctx context.Context, p *provider) (key, source string, err error) {
	own, table, preset := c.settings.Providers[p.Name], "providers."+p.Name, presetNamed(p.Name)
	if key := trimKey(own.APIKey); key != "" {
		return key, table + ".api_key", nil
	}
	if command := c.keyCommand(p); len(command) > 0 {
		source = table + ".api_key_command"
		if len(own.APIKeyCommand) == 0 {
			source += " (now " + strings.Join(command, " ") + ")"
		}
		key, err = c.runKeyCommand(ctx, command, source)
		c.addKeys(key)
		return key, source, err
	}
	variable := cmp.Or(own.APIKeyEnv, preset.keyVariable)
	if own.APIKeyEnv == "" && c.env(variable) == "" && c.env(preset.tokenVariable) != "" {
		variable = preset.tokenVariable
	}
	return trimKey(c.env(variable)), cmp.Or(variable, table+".api_key"), nil
}

// keyCommand returns the command that prints a provider's key, unless the key comes from elsewhere.
func (c *Catalog) keyCommand(p *provider) []string {
	own := c.settings.Providers[p.Name]
	// Google's token opens the whole account, so it goes to no other host unasked.
	isGoogle := p.cloud == vertex && p.URL.Scheme == "https" && strings.HasSuffix(p.URL.Hostname(), ".googleapis.com")
	switch {
	case trimKey(own.APIKey) != "" || c.env(own.APIKeyEnv) != "":
		return nil
	case len(own.APIKeyCommand) == 0 && own.APIKeyEnv == "" && isGoogle:
		return []string{"gcloud", "auth", "print-access-token"}
	}
	return own.APIKeyCommand
}

func (c *Catalog) runKeyCommand(ctx context.Context, command []string, source string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	home, program := config.Home(c.getenv), command[0]
	if rest, found := strings.CutPrefix(program, "~/"); found {
		program = filepath.Join(home, rest)
	}
	cmd := exec.CommandContext(limited, program, command[1:]...)
	// The current folder may be a repository, which must not supply the program or its configuration.
	cmd.Dir = cmp.Or(home, string(filepath.Separator))
	var output cappedBuffer
	cmd.Stdout, cmd.WaitDelay = &output, time.Second
	err := cmd.Run()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	err = cmp.Or(output.overflow, err)
	// ErrWaitDelay only means that the command left a process running which keeps the pipe open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		// Its output is not quoted, as it may hold the key.
		return "", fail(llm.ReasonAuth, "%s failed (%v). Run it in a terminal to see why; it must print the key within a minute.", source, err)
	}
	// Password stores put the secret on the first line.
	key, _, _ := strings.Cut(trimKey(output.kept.String()), "\n")
	if key == "" {
		return "", fail(llm.ReasonAuth, "%s printed no key. Run it in a terminal to see why.", source)
	}
	return trimKey(key), nil
}

type cappedBuffer struct {
	kept bytes.Buffer
	// overflow is reported in place of the command's own error, which would only be a broken pipe.
	overflow error
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > maxKeyOutputBytes {
		b.overflow = errors.New("it printed more than the limit of 64 KiB")
		return 0, b.overflow
	}
	return b.kept.Write(p)
}
