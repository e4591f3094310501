package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// killedByFilter is the exit code after SIGSYS on Linux.
const killedByFilter = 128 + 31

// These end the hints, and tell the model what to try next.
const (
	askUnsandboxed = " If the command needs that, ask again with unsandboxed: true."
	askNetwork     = " If the command needs it, ask again with network: true, or with unsandboxed: true for a socket file."
	listReadable   = " The user can also list it under readable in the [shell] settings."
)

// guessHint explains a failure whose output looks like the sandbox's doing.
func (j *job) guessHint(box Sandbox, result Result) string {
	const maybe = "The sandbox may have caused this: "
	s := symptomsOf(result)
	hiddenName := j.hiddenName(j.Line + "\n" + result.Output)
	switch {
	case s.failed && strings.HasPrefix(s.lowerOutput, "bwrap: "):
		return "The sandbox could not start. Try once more, or ask again with unsandboxed: true."
	case s.failed && s.says("bad system call") || result.ExitCode == killedByFilter:
		return "The sandbox does not run 32-bit programs." + askUnsandboxed
	case s.offline() && !j.Network && box.Name == Bubblewrap:
		return "The sandbox has no network, and its loopback is its own: it reaches your background jobs, but not the servers of this machine." + askNetwork
	case s.offline() && !j.Network:
		return maybe + "it blocks the network, and under Landlock also the loopback." + askNetwork
	case strings.Contains(result.Hint, askUnsandboxed):
		return "" // The sandbox has already named what it refused or hid.
	case s.failed && hiddenName != "":
		return "The sandbox hides " + hiddenName + " from commands, which may have caused this." + askUnsandboxed + listReadable
	case s.couldNotWrite():
		return maybe + "a command can write only the workspace (not .git or protected files), $TMPDIR and package caches." + askUnsandboxed
	case s.missedSocket():
		return maybe + "it hides the user's sockets." + askUnsandboxed
	case s.failed && box.Name == Bubblewrap && s.says("no such file") && s.says("/tmp/"):
		return maybe + "each command gets an empty /tmp of its own. Keep files in the workspace, or ask again with unsandboxed: true."
	}
	return ""
}

// symptoms recognizes kinds of failure in a command's output. A pipe into tail, or a later command, hides the exit code
// of the one that failed, so the clearest messages count even where the exit code is 0.
type symptoms struct {
	failed      bool
	lowerOutput string
	words       []string
}

func symptomsOf(result Result) symptoms {
	words := strings.FieldsFunc(result.Output, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	return symptoms{failed: result.ExitCode != 0, lowerOutput: strings.ToLower(result.Output), words: words}
}

func (s symptoms) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s.lowerOutput, phrase) })
}

// hasCode matches error codes as whole words, because ModuleNotFoundError contains "enotfound".
func (s symptoms) hasCode(codes ...string) bool {
	return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(s.words, code) })
}

func (s symptoms) denied() bool {
	return s.says("permission denied", "operation not permitted") || s.hasCode("EACCES", "EPERM")
}

func (s symptoms) offline() bool {
	if s.says("network is unreachable", "could not resolve host", "temporary failure in name resolution") || s.hasCode("EAI_AGAIN", "ENETUNREACH") {
		return true
	}
	noConnection := s.says("dial tcp", "dial udp", "no such host", "connection refused", "couldn't connect", "failed to connect",
		"name or service not known", "nodename nor servname", "failed to establish a new connection", "dns error")
	noSocket := s.denied() && s.says("socket", "listen", "connect", "bind")
	return s.failed && (noConnection || noSocket || s.hasCode("ENOTFOUND", "ECONNREFUSED"))
}

func (s symptoms) couldNotWrite() bool {
	return s.says("read-only file system") || s.hasCode("EROFS") || s.failed && (s.denied() || s.says("device or resource busy"))
}

func (s symptoms) missedSocket() bool {
	return s.failed && s.says(".sock:", ".sock ", ".sock\n", ".sock'", ".sock\"",
		"docker daemon", "connect to bus", "authentication agent", "open display", "dial unix")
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

// placeholderNote warns the model where the output seems to list the placeholders, which look like the project's own
// folders.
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
