package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"agent-ls/internal/shell/inotify"
	"agent-ls/internal/workspace"

	"golang.org/x/sys/unix"
)

// secretNotice is what a command reads in place of a secret. It is a comment in most files that hold one, so programs
// that load a .env by themselves still start. They would not if the file were unreadable.
const secretNotice = "# The agent-ls sandbox hides this file from commands.\n"

// mountStandIns covers hidden files, and arranges a hint that names those which the command read. Without the hint,
// `cp .env backup` would seem to have made a backup.
func (m *mounts) mountStandIns(hidden []string, scratch string) error {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return err
	}
	var secrets []string
	for i, path := range hidden {
		standIn, content := filepath.Join(dir, strconv.Itoa(i)), ""
		if slices.Contains(m.access.secrets, path) {
			secrets, content = append(secrets, path), secretNotice
		}
		if err := os.WriteFile(standIn, []byte(content), 0o444); err != nil {
			return err
		}
		m.add("--ro-bind", standIn, path)
	}
	var opens inotify.Watcher
	watched := len(secrets) > 0 && opens.Add(dir, unix.IN_OPEN)
	m.afterwards = append(m.afterwards, func(result *Result) {
		opened := map[string]bool{}
		opens.Drain(func(event inotify.Event) { opened[event.Name] = true })
		var names []string
		for i, path := range hidden {
			// Tools open the likes of ~/.npmrc all the time, so those count only if the line names them.
			wasRead := mentions(m.Line, path)
			if watched && slices.Contains(secrets, path) {
				wasRead = opened[strconv.Itoa(i)]
			}
			if wasRead {
				names = append(names, m.Policy.displayName(path))
			}
		}
		if len(names) > 0 {
			result.addHint("The sandbox hides " + workspace.ListNames(names) + " from commands. This one saw only a stand-in, " +
				"so a copy or an archive that it made lacks the real contents." + askUnsandboxed + listReadable)
		}
	})
	m.cleanups = append(m.cleanups, opens.Close)
	return nil
}
