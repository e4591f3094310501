package shell

import (
	"strings"
	"testing"
)

func TestOnlyFailuresOfTheSandboxGetAHint(t *testing.T) {
	for output, want := range map[string]string{
		"ModuleNotFoundError: No module named 'x'": "", "FileNotFoundError": "", "numberOfSeats": "", "TestFilePermissions": "",
		"self.socket = None": "", "getaddrinfo ENOTFOUND example.test": "network", "code: 'EROFS'": "write only",
		"npm error code EACCES": "write only", "cannot open /run/x.sock: no such file": "sockets",
	} {
		got := (&job{}).guessHint(Sandbox{Name: Bubblewrap}, Result{Output: output, ExitCode: 1})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
