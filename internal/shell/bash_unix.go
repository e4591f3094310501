//go:build unix

package shell

// systemPath is searched after the PATH, which is short where a desktop started the editor.
const systemPath = ":/usr/bin:/bin:/usr/local/bin"

func (j *job) useShell() error {
	j.spec.Args = []string{"/bin/sh", "-c", "--", j.Line}
	if bash := trustedProgram("bash", j.Policy.Folders); bash != "" {
		j.spec.Args = []string{bash, "--norc", "-c", "--", j.Line}
	}
	return nil
}
