package shell

import (
	"sync"
)

const noSandboxAdvice = "Install bubblewrap and allow user namespaces, or use a kernel with Landlock."

// probed maps the path of a bwrap to a function that says, once, whether it works.
var probed sync.Map

func available(want string, folders []string) confiner {
	abi := landlockABI()
	if path := trustedProgram("bwrap", folders); path != "" && (want == "" || want == Bubblewrap) {
		box := bubblewrap{path: path, abi: abi}
		// Containers and some distributions forbid the namespaces that it needs.
		if works, _ := probed.LoadOrStore(path, sync.OnceValue(box.works)); works.(func() bool)() {
			return box
		}
	}
	if abi > 0 && (want == "" || want == Landlock) {
		return landlock{abi: abi}
	}
	return nil
}
