package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"agent-ls/internal/llm/models"
	"agent-ls/internal/text"
)

const (
	maxReportBytes = 4 << 10
	// logKeptBytes of a server's standard error are kept, and the last logShownLines of them shown.
	logKeptBytes  = 8 << 10
	logShownLines = 8
	logLineBytes  = 300
	// minSecretBytes keeps a header or a query such as v=1 from blanking every digit.
	minSecretBytes = 4
)

func (s *server) report(what string) string {
	return fmt.Sprintf("MCP server %q %s", s.name, what)
}

// clean makes what a server or its transport said safe to show.
func (s *server) clean(message string) string {
	return text.Cut(text.Printable(s.redact(message)), maxReportBytes)
}

// oneLine makes a title or a short description from a server safe to show in a list.
func oneLine(s string) string {
	return text.Cut(text.Printable(strings.Join(strings.Fields(s), " ")), maxTitleBytes)
}

// redact replaces with *** the secrets that the server was given, as its messages might repeat them.
func (s *server) redact(message string) string {
	values := slices.Collect(maps.Values(s.settings.Env))
	for _, setting := range s.env {
		name, value, _ := strings.Cut(setting, "=")
		inName := func(word string) bool { return strings.Contains(strings.ToUpper(name), word) }
		if slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"}, inName) {
			values = append(values, value)
		}
	}
	// A variable is often an ordinary word, such as "postgres", and masking that would garble the message.
	values = slices.DeleteFunc(values, func(value string) bool { return !models.IsDistinctive(value) })
	values = append(slices.AppendSeq(values, maps.Values(s.settings.Headers)), s.settings.ClientSecret, s.login.SentToken())
	if endpoint, err := url.Parse(s.settings.URL); err == nil {
		password, _ := endpoint.User.Password()
		values = append(values, s.settings.URL, endpoint.RawQuery, password)
		values = append(values, slices.Concat(slices.Collect(maps.Values(endpoint.Query()))...)...)
	}
	for _, value := range values {
		values = append(values, strings.Fields(value)...) // such as the token after "Bearer"
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if len(value) >= minSecretBytes {
			pairs = append(pairs, value, "***")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// logTail keeps the end of a server's standard error.
type logTail struct {
	kept []byte
	cut  bool
}

func (l *logTail) Write(p []byte) (int, error) {
	l.kept = append(l.kept, p...)
	if len(l.kept) > logKeptBytes {
		l.kept, l.cut = append(l.kept[:0], l.kept[len(l.kept)-logKeptBytes:]...), true
	}
	return len(p), nil
}

// last returns the last lines, redacted. Half a secret would not be recognised, so it redacts before it shortens a
// line, and drops a first word whose start was not kept.
func (l *logTail) last(redact func(string) string) string {
	kept := l.kept
	if l.cut {
		kept = bytes.TrimLeftFunc(kept, func(r rune) bool { return r > ' ' })
	}
	lines := strings.Split(strings.TrimSpace(redact(string(kept))), "\n")
	lines = lines[max(0, len(lines)-logShownLines):]
	for i, line := range lines {
		lines[i] = text.Cut(strings.TrimRight(line, "\r"), logLineBytes)
	}
	return strings.Join(lines, "\n")
}
