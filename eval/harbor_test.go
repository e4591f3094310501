package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agent-ls/internal/llm"
	"agent-ls/internal/testing/llmtest"
	"agent-ls/internal/testing/testenv"
)

// TestHarbor runs a whole trial of Harbor, with the adapter, in the environment that needs no Docker.
func TestHarbor(t *testing.T) {
	harbor := os.Getenv("AGENT_LS_TEST_HARBOR")
	if harbor == "" {
		t.Skip("AGENT_LS_TEST_HARBOR does not name the harbor program; see docs/evaluation.md")
	}
	testenv.Program(t, "bwrap")
	used := llm.Usage{Input: 1000, Cached: 400, Output: 50}
	model := llmtest.Start(t,
		llmtest.Says("First a look.").Thinks("Where?").Calls("file_read", "{broken").WithUsage(used),
		llmtest.Calls("file_write", object{"path": "/opt/note.txt", "content": "it's here\n"}).WithUsage(used),
		llmtest.Says("Done.").WithUsage(used))
	model.RequireKey(llmtest.Key)
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"config.toml": `prompt.instructions = "Be brief."`})
	command := exec.CommandContext(t.Context(), harbor, "run", "--path", "harbor/testdata/task", "--jobs-dir", dir, "--job-name", "job",
		"--env", "bubblewrap:Bubblewrap", "--agent", "agent_ls:AgentLS", "--model", "openai/scripted",
		"--ak", "binary="+testenv.Binary(t), "--ak", "config="+filepath.Join(dir, "config.toml"))
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "PYTHONPATH=harbor", "PYTHONDONTWRITEBYTECODE=1",
		"HARBOR_TELEMETRY=off", "LITELLM_LOCAL_MODEL_COST_MAP=True", "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=" + llmtest.Key,
	}
	printed, err := command.CombinedOutput()
	trials, _ := filepath.Glob(filepath.Join(dir, "job", "task__*"))
	if err != nil || len(trials) != 1 {
		t.Fatalf("%v\n%s", err, printed)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(trials[0], name))
		if err != nil {
			t.Error(err)
		}
		return string(data)
	}
	wantParts(t, read("result.json"), `"reward": 1.0`, `"exception_info": null`, `"n_input_tokens": 3000, "n_cache_tokens": 1200`, `"cost_usd": null`)
	wantParts(t, read("agent/trajectory.json"), `"source": "user", "message": "Write \"it's here\"`,
		`"message": "First a look.", "reasoning_content": "Where?"`, `"function_name": "file_write"`, `"prompt_tokens": 1000`, `"total_steps": 4`)
	if requests := model.Requests(); len(requests) == 0 || !requests[0].Contains("Be brief.") {
		t.Error("the settings did not reach agent-ls")
	}
}
