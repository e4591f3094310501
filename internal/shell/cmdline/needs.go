package cmdline

import (
	"slices"
	"strings"
)

// Needs reports whether a line has an everyday command that cannot work without the network, or inside the sandbox at
// all. The user is then asked for that at once, and not after a failure. Needs itself grants nothing.
func Needs(line string) (network, unsandboxed bool) {
	commands, _ := simpleCommands(line)
	return needs(commands)
}

func needs(written [][]word) (network, unsandboxed bool) {
	commands := unwrapped(written)
	for _, command := range commands {
		if oneOf(programName(command[0].text), "sh bash zsh dash") && hasWord(command, "-c -lc -ec") {
			script, _ := simpleCommands(command[len(command)-1].text)
			commands = append(commands, unwrapped(script)...)
		}
	}
	inVenv := slices.ContainsFunc(commands, func(c []word) bool { return len(c) > 1 && strings.HasSuffix(c[1].text, "bin/activate") })
	for _, command := range commands {
		if hasWord(command, "--help") || command[len(command)-1].text == "--version" {
			continue
		}
		n, u := commandNeeds(command, inVenv)
		network, unsandboxed = network || n && !hasWord(command, "--offline --no-index"), unsandboxed || u
	}
	return network, unsandboxed
}

// unwrapped returns the commands, and those that they wrap.
func unwrapped(written [][]word) (commands [][]word) {
	for _, command := range written {
		for depth := 0; len(command) > 0 && depth < maxWrapperWords; depth++ {
			commands, command = append(commands, command), wrapped(command)
		}
	}
	return commands
}

func commandNeeds(command []word, inVenv bool) (network, unsandboxed bool) {
	// A program named by a relative path lies in the workspace, as does the environment that it installs into.
	inVenv = inVenv || strings.Contains(command[0].text, "/") && !strings.HasPrefix(command[0].text, "/")
	name := strings.TrimRight(programName(command[0].text), "0123456789.")
	if name == "python" && len(command) > 2 && command[1].text == "-m" {
		command, name = command[2:], command[2].text
	}
	args := subcommand(command)
	is := func(i int, list string) bool { return i < len(args) && oneOf(args[i].text, list) }
	switch name {
	case "git":
		return gitNeeds(args)
	case "go":
		remote := slices.ContainsFunc(args, func(w word) bool { return strings.Contains(w.text, "@") })
		return is(0, "get") || is(0, "mod") && is(1, "download tidy vendor") || is(0, "install run") && remote,
			is(0, "install") || is(0, "env") && hasWord(args, "-w -u")
	case "npm", "pnpm", "yarn", "bun":
		installs := is(0, "install i ci add update up upgrade") || name == "yarn" && len(command) == 1
		// The sandbox has no cache for Yarn or Bun.
		return installs || is(0, "audit outdated view info dlx create publish"),
			installs && (hasWord(command, "-g --global") || oneOf(name, "yarn bun")) || is(0, "publish link")
	case "cargo":
		return is(0, "fetch add update install search vendor generate-lockfile publish"), is(0, "install uninstall publish")
	case "pip":
		return is(0, "install download wheel"), is(0, "install uninstall") && !inVenv && !hasWord(args, "-t --target")
	case "uv":
		installs := is(0, "pip tool python") && is(1, "install sync compile upgrade")
		return installs || is(0, "sync add remove lock"), installs && (!is(0, "pip") || hasWord(args, "--system"))
	case "poetry", "pipenv", "pipx", "bundle", "gem", "composer", "brew", "apt", "apt-get", "dnf", "rustup", "conda":
		installs := is(0, "install add require update upgrade sync lock")
		return installs, installs
	case "mvn", "mvnw":
		fetches := slices.ContainsFunc(command, func(w word) bool { return strings.HasPrefix(w.text, "dependency:") })
		return (fetches || hasWord(command, "-U --update-snapshots deploy")) && !hasWord(command, "-o"), hasWord(command, "deploy")
	case "gradle", "gradlew":
		return hasWord(command, "--refresh-dependencies dependencies publish"), hasWord(command, "publish")
	case "gh":
		return true, true
	}
	return false, false
}

func gitNeeds(args []word) (network, unsandboxed bool) {
	if len(args) == 0 {
		return false, false
	}
	sub, args := args[0].text, args[1:]
	operands := len(slices.DeleteFunc(slices.Clone(args), isOption))
	switch sub {
	case "push", "pull", "fetch", "clone", "ls-remote":
		return true, true // They use the user's keys, and most of them write .git.
	case "add", "commit", "checkout", "switch", "restore", "reset", "merge", "rebase", "cherry-pick", "revert", "am", "rm", "mv",
		"init", "gc", "bisect", "update-index", "update-ref":
		return false, true
	case "stash":
		return false, !hasWord(args[:min(len(args), 1)], "list show")
	case "branch", "tag":
		lists := hasWord(args, "-l --list --contains --merged --no-merged --points-at")
		return false, operands > 0 && !lists
	case "config":
		return false, hasWord(args, "--unset --unset-all") || operands > 1 && !hasWord(args, "get list --get --get-all --get-regexp")
	case "remote", "worktree", "notes":
		return false, hasWord(args, "add remove rm rename move set-url prune")
	case "submodule":
		fetches := hasWord(args, "add update")
		return fetches, fetches || hasWord(args, "init deinit sync")
	case "apply":
		return false, hasWord(args, "--index --cached --3way -3")
	}
	return false, false
}
