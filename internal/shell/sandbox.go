package shell

import (
	"context"
	"io/fs"
	"os"
)

// The names of the sandboxes.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
	Seatbelt   = "sandbox-exec"
	None       = "none"
)

// chooserVariable picks a sandbox by name, for tests and diagnosis.
const chooserVariable = "AGENT_LS_SANDBOX"

const (
	committedGap = "A secret that was committed can be read from git's history."
	cacheGap     = "Commands can write the build and package caches that your other projects use."
)

// Sandbox describes what confines commands on this machine.
type Sandbox struct {
	Name string
	// Full is false where a command can reach .git, secrets or the machine's own listeners.
	Full bool
	// Gaps are sentences that say what it leaves open.
	Gaps []string
}

// Detect returns the sandbox that Run uses for these workspace folders. The probe is cached. It runs
// no program that lies in one of the folders, or in the working directory.
func Detect(folders ...string) Sandbox {
	return choose(folders).describe()
}

// CanRecord reports whether a sandboxed command in these workspace folders has its changes passed to its Recorder.
func CanRecord(folders ...string) bool { return choose(folders).records() }

// IsPlaceholder reports whether a folder's mode marks it as one that a sandbox made to reserve a name.
// A shared folder's sticky bit comes with others' right to write.
func IsPlaceholder(mode fs.FileMode) bool { return mode&(fs.ModeSticky|0o022) == fs.ModeSticky }

// A confiner is one kind of sandbox.
type confiner interface {
	describe() Sandbox
	// records reports whether the sandbox intercepts the calls that change a path.
	records() bool
	// confine rewrites the job's spec so that the command starts inside the sandbox.
	confine(context.Context, *job) error
}

// choose returns the sandbox for these workspace folders.
func choose(folders []string) confiner {
	want := os.Getenv(chooserVariable)
	if want == None {
		return unconfined{why: chooserVariable + " turns the sandbox off."}
	}
	if box := findSandbox(want, folders); box != nil {
		return box
	}
	if want != "" {
		return unconfined{why: chooserVariable + " names a sandbox that does not work here; unset it."}
	}
	return unconfined{why: noSandboxAdvice}
}

type unconfined struct{ why string }

func (u unconfined) describe() Sandbox {
	return Sandbox{Name: None, Gaps: []string{"Commands can read, change and reach everything that you can.", u.why}}
}

func (unconfined) records() bool { return false }

func (unconfined) confine(context.Context, *job) error { return nil }
