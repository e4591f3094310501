package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// killedByFilter is the exit code after SIGSYS on Linux.
const killedByFilter = 128 + 31

const askUnsandboxed = " If the command needs that, ask again with unsandboxed: true."

// guessHint explains a failure that looks like the sandbox's doing.
func (j *job) guessHint(box Sandbox, result Result) string {
	output := strings.ToLower(result.Output)
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
	}
	// The names of errors count only as words: ModuleNotFoundError holds "enotfound".
	words := strings.FieldsFunc(result.Output, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	names := func(codes string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return word[0] == 'E' && oneOf(word, codes) })
	}
	// A pipe into tail or a later command hides the exit code, so the plainest signs count without it.
	failed := result.ExitCode != 0
	denied := says("permission denied", "operation not permitted") || names("EACCES EPERM")

	if failed && strings.HasPrefix(output, "bwrap: ") {
		return "The sandbox could not start. Try once more, or ask again with unsandboxed: true."
	}
	if failed && says("bad system call") || result.ExitCode == killedByFilter {
		return "The sandbox does not run 32-bit programs." + askUnsandboxed
	}
	offline := says("network is unreachable", "could not resolve host", "temporary failure in name resolution") ||
		names("EAI_AGAIN ENETUNREACH") || failed && names("ENOTFOUND ECONNREFUSED") ||
		failed && says("dial tcp", "dial udp", "no such host", "connection refused", "couldn't connect",
			"failed to connect", "name or service not known", "nodename nor servname", "failed to establish a new connection", "dns error") ||
		failed && denied && says("socket", "listen", "connect", "bind")
	if offline && !j.Network {
		reach := "The sandbox has no network, and its loopback is its own: servers that run on this machine are out of reach."
		if box.Name != Bubblewrap {
			reach = "The sandbox may have caused this: it blocks the network, and under Landlock also the loopback."
		}
		return reach + " If the command needs it, ask again with network: true, or with unsandboxed: true for a socket file."
	}
	if strings.Contains(result.Hint, askUnsandboxed) {
		return "" // The sandbox has already named what it refused or hid.
	}
	if name := j.hiddenName(j.Line + "\n" + result.Output); failed && name != "" {
		return "The sandbox hides " + name + " from commands, which may have caused this." + askUnsandboxed +
			" The user can also list it under readable in the [shell] settings."
	}
	if says("read-only file system") || names("EROFS") || failed && (denied || says("device or resource busy")) {
		return "The sandbox may have caused this: a command can write only the workspace (not .git or protected files), $TMPDIR and package caches." + askUnsandboxed
	}
	if failed && says(".sock:", ".sock ", ".sock\n", ".sock'", ".sock\"", "docker daemon", "connect to bus", "authentication agent", "open display", "dial unix") {
		return "The sandbox may have caused this: it hides the user's sockets." + askUnsandboxed
	}
	if failed && box.Name == Bubblewrap && says("no such file") && says("/tmp/") {
		return "The sandbox may have caused this: each command gets an empty /tmp of its own. Keep files in the workspace, or ask again with unsandboxed: true."
	}
	return ""
}

// hiddenName returns the name of a hidden file that the text mentions.
func (j *job) hiddenName(text string) string {
	for _, path := range j.access.hidden {
		if mentions(text, path) {
			return filepath.Base(path)
		}
	}
	return ""
}

// mentions reports whether a text names a path. A plain word, such as the "credentials" or "gh" of some key stores,
// says nothing by itself.
func mentions(text, path string) bool {
	name := filepath.Base(path)
	if !strings.Contains(text, name) {
		return false
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n/'\"`:;,()=<>", r) })
	return strings.Contains(text, path) || strings.ContainsAny(name, "._") && slices.Contains(words, name)
}

// placeholderNote keeps a listing from misleading: it shows the placeholders as the project's folders.
func (j *job) placeholderNote(output string) string {
	var names []string
	for _, path := range j.placeholders {
		if name := filepath.Base(path); strings.Contains(output, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// Any text, such as a .gitignore, may mention a few.
	if len(names) < 4 {
		return ""
	}
	return "These are not in the project, but empty folders with which the sandbox reserves their names: " + strings.Join(names, ", ") + "."
}
