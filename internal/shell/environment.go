package shell

import (
	"runtime"
	"slices"
	"strings"
)

// unattended returns an environment in which no program waits for a person.
func unattended(env []string) []string {
	// BASH_ENV and CDPATH would make bash do things that the rules did not see in the line. The others assume a terminal.
	env = without(env, "BASH_ENV", "CDPATH", "GPG_TTY", "FORCE_COLOR", "CLICOLOR_FORCE")
	for _, setting := range []string{
		"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat",
		"EDITOR=false", "VISUAL=false",
		// Git keeps a message that it prepared, as for a merge, and refuses an empty one.
		"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GIT_OPTIONAL_LOCKS=0", "PIP_NO_INPUT=1", "npm_config_update_notifier=false", "DEBIAN_FRONTEND=noninteractive",
	} {
		name, _, _ := strings.Cut(setting, "=")
		env = append(without(env, name), setting)
	}
	return env
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.ContainsFunc(names, func(unwanted string) bool {
			return name == unwanted || runtime.GOOS == "windows" && strings.EqualFold(name, unwanted)
		})
	})
}
