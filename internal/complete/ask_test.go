package complete

import (
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"agent-ls/internal/config"
	"agent-ls/internal/llm/models"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/text"
	"agent-ls/internal/workspace"
)

// The tests in lsp/ cover the rest. This one ends each pause by hand, where they would have to wait.
func TestPauseGrowsUntilTheProviderAnswers(t *testing.T) {
	model, ws, warnings := llmtest.Start(t), workspace.New(workspace.Options{}), 0
	ws.SetFolders([]string{t.TempDir()})
	providers := map[string]config.Provider{"test": {BaseURL: model.URL, FIM: config.FIMLlama}}
	catalog := models.New(config.Settings{Providers: providers}, func(string) string { return "" })
	engine := New(Setup{Settings: config.Completion{Model: "test/m"}, Catalog: catalog},
		Options{Workspace: ws, Warn: func(string) { warnings++ }, Life: t.Context(), Go: func(work func()) { work() }})
	file, fails := filepath.Join(ws.Folders()[0].Real, "a.py"), llmtest.Fails(http.StatusServiceUnavailable, "loading")
	content := ""
	for i, c := range []struct {
		step     llmtest.Step
		pause    time.Duration
		warnings int
	}{
		{fails, 5 * time.Second, 1}, {fails, 10 * time.Second, 1}, {fails.WithHeader("Retry-After", "300"), 5 * time.Minute, 1},
		{fails, 40 * time.Second, 1}, {fails, time.Minute, 1}, {fails, time.Minute, 1},
		{llmtest.Says("1"), 0, 1}, {fails, 5 * time.Second, 2},
	} {
		model.Fill(func(llmtest.Infill) llmtest.Step { return c.step })
		content += "x"
		at := workspace.Place{URI: workspace.FileURI(file), Real: file, Text: text.NewRope(content, false), Offset: len(content)}
		start := time.Now()
		_, err := engine.Suggest(t.Context(), Request{Place: at, Recent: func() []workspace.Place { return nil }})
		pausedAt := engine.outage.until.Add(-c.pause)
		isRight := c.pause == 0 && !engine.isPaused() || !pausedAt.Before(start) && !pausedAt.After(time.Now())
		if err != nil || !isRight || warnings != c.warnings || len(model.Infills()) != i+1 {
			t.Fatalf("step %d: %v, paused for %v, %d warnings", i, err, time.Until(engine.outage.until), warnings)
		}
		if c.pause > 0 {
			engine.outage.until = start
		}
	}
}
