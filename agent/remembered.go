package agent

import (
	"errors"
	"os"
	"path/filepath"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/policy"
	"agent-ls/internal/store"
)

// The mode that the user chose for a workspace is kept in its state folder, which neither a repository nor a tool can write.
// Only a client that asks for that mode gets it, so that choosing auto in a chat panel does not loosen a script.

var modeHeader = store.Header{Format: "agent-ls mode", Version: 1}

type modeLine struct {
	Mode agentproto.Mode `json:"mode"`
}

func (s *stores) modeFile() string { return filepath.Join(s.dir, "mode.jsonl") }

// RememberMode stores the mode in which a client's chats should start in this workspace.
func (a *Agent) RememberMode(mode agentproto.Mode) error {
	if err := checkMode(mode); err != nil {
		return err
	}
	path := a.current().modeFile()
	stored, _ := os.ReadFile(path)
	if err := store.CheckVersion(path, stored, modeHeader.Version); err != nil {
		return err
	}
	log, err := store.OpenLog(path, modeHeader)
	if err != nil {
		return err
	}
	return errors.Join(log.Append(modeLine{mode}), log.Close())
}

// rememberedMode returns the mode that was stored last, or "" if there is none or its line cannot be read.
func (s *stores) rememberedMode() agentproto.Mode {
	stored, _ := os.ReadFile(s.modeFile())
	var last []byte
	for line := range store.Lines(stored) {
		last = line
	}
	var line modeLine
	if store.CheckVersion("", stored, modeHeader.Version) != nil || store.Decode(last, &line) != nil || checkMode(line.Mode) != nil {
		return ""
	}
	return line.Mode
}

// offersAuto reports whether the mode auto would spare the user this question, and they have yet to choose a mode here.
func (r *runner) offersAuto(c *call) bool {
	if r.ref.Conversation == "" || r.editRange != nil || r.setup.rememberedMode() != "" {
		return false
	}
	decision, err := r.decideIn(agentproto.ModeAuto, c)
	return err == nil && decision.Verdict == policy.Run
}
