package shell

import (
	"context"
	"sync"

	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/shell/process"
)

const noSandboxAdvice = "Install bubblewrap and allow user namespaces, or use a kernel with Landlock."

const unrecordedGap = "The system calls of commands cannot be watched here, so undo cannot tell a command's changes from yours."

// probedBubblewrap maps the path of a bwrap to a function that tries it once. The function returns nil if it does not work.
var probedBubblewrap sync.Map

var probedLandlock = sync.OnceValue(func() confiner {
	abi := landlockABI()
	if abi == 0 {
		return nil
	}
	return landlock{abi: abi, intercepts: canIntercept(nil, abi)}
})

// findSandbox returns the best sandbox that works, or the one that is wanted. It returns nil if there is none.
func findSandbox(want string, folders []string) confiner {
	if path := trustedProgram("bwrap", folders); path != "" && (want == "" || want == Bubblewrap) {
		probe, _ := probedBubblewrap.LoadOrStore(path, sync.OnceValue(func() confiner { return probeBubblewrap(path) }))
		if box := probe.(func() confiner)(); box != nil {
			return box
		}
	}
	if want == "" || want == Landlock {
		return probedLandlock()
	}
	return nil
}

// probeBubblewrap runs a trial command, as containers and some distributions forbid the namespaces that bwrap needs.
func probeBubblewrap(path string) confiner {
	box := bubblewrap{path: path, abi: landlockABI()}
	box.intercepts = canIntercept(box.base(false), box.abi)
	if box.intercepts || trialRuns(box.base(false), restriction{ABI: box.abi}, process.Spec{}) {
		return box
	}
	return nil
}

// canIntercept reports whether a trial command's write is seen. That needs Linux 5.5, the right to read a child's
// memory, and a container that does not already intercept system calls itself.
func canIntercept(wrapper []string, abi int) bool {
	if intercept.Arch == 0 {
		return false
	}
	var trial trialHandler
	listener, err := intercept.Listen(&trial)
	if err != nil {
		return false
	}
	ran := trialRuns(wrapper, restriction{ABI: abi, Intercept: true}, process.Spec{Extra: listener.Socket})
	listener.Close()
	return ran && trial.sawWrite
}

func trialRuns(wrapper []string, limits restriction, spec process.Spec) bool {
	spec.Args, spec.Dir = append(wrapper, limits.wrap([]string{"/bin/sh", "-c", ": >/dev/null"})...), "/"
	result, err := Command{Timeout: setupTimeout}.execute(context.Background(), spec)
	return err == nil && result.ExitCode == 0
}

type trialHandler struct{ sawWrite bool }

func (t *trialHandler) Before(call intercept.Call) error {
	t.sawWrite = t.sawWrite || call.Path == "/dev/null"
	return nil
}

func (*trialHandler) Unreadable() {}
func (*trialHandler) Tick(bool)   {}
