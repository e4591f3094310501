package shell

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// setupTimeout bounds the probe, and the git that prepares an index.
	setupTimeout = 10 * time.Second
	// maxHidden is what fits in bwrap's 9,000 arguments, at three for each file.
	maxHidden = 2500
)

// bubblewrap shows a command the machine read-only, in namespaces of its own.
type bubblewrap struct {
	path string
	abi  int // of Landlock, which closes the sockets that mounts leave open
	// intercepts says that the command's system calls can be watched.
	intercepts bool
}

func (b bubblewrap) describe() Sandbox {
	gaps := []string{
		committedGap, cacheGap,
		"A secret file that you make or replace while a command runs can be read by that command.",
	}
	if !b.intercepts {
		gaps = append(gaps, unrecordedGap, "A protected name that is a symbolic link can be replaced.")
	}
	if b.abi < abiSocketFiles {
		gaps = append(gaps, "On this kernel, a socket file outside /run and the temporary folders is hidden only if it was listening under that name when the command started.")
	}
	if b.abi < abiScopes {
		gaps = append(gaps, "On this kernel, a command that is given the network can also reach abstract sockets, such as X11's.")
	}
	return Sandbox{Name: Bubblewrap, Full: true, Gaps: gaps}
}

func (b bubblewrap) records() bool { return b.intercepts }

// base returns the arguments for a read-only machine with no network unless asked.
func (b bubblewrap) base(network bool) []string {
	// The supervisor ends the tree. With --die-with-parent it would be killed at once, with no time to clean up.
	args := []string{b.path, "--unshare-pid", "--unshare-ipc", "--new-session", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-add", "CAP_DAC_OVERRIDE") // See dropCapabilities.
	}
	if !network {
		args = append(args, "--unshare-net")
	}
	return append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
}

func (b bubblewrap) confine(ctx context.Context, j *job) error {
	if n := len(j.access.hidden); n > maxHidden {
		return fmt.Errorf("it can hide %d secret files and there are %d; list folders of test keys under readable in the [shell] settings", maxHidden, n)
	}
	scratch, err := j.tempDir()
	if err != nil {
		return err
	}
	// A later mount covers an earlier one, so the order below is the order of precedence.
	m := &mounts{job: j, args: b.base(j.Network)}
	m.emptySharedFolders()
	readOnly := j.access.readOnly
	if b.intercepts {
		// The guard refuses the call that would make an absent name, so that needs no placeholder.
		readOnly = slices.DeleteFunc(slices.Clone(readOnly), func(path string) bool { return !exists(path) })
	}
	guarded := m.reserve(slices.Concat(readOnly, j.access.hidden))
	m.bindWritable(guarded)
	for _, path := range outermost(guarded) {
		if !slices.Contains(j.access.hidden, path) {
			m.bind("--ro-bind", path)
		}
	}
	for _, repo := range j.access.repositories {
		if index := b.maskedIndex(ctx, j, repo, scratch); index != "" {
			m.add("--ro-bind", index, filepath.Join(repo.gitDir, "index"))
		}
	}
	if err := m.hide(scratch); err != nil {
		return err
	}
	m.hideSockets()
	temp, sockets := m.ownFolders()
	m.add("--dir", temp, "--chdir", j.spec.Dir, "--")

	j.setenv("TMPDIR", temp)
	inRepository := slices.ContainsFunc(j.access.repositories, func(r repository) bool { return within(j.spec.Dir, r.tree) })
	if !b.intercepts && !inRepository {
		// go build would take the placeholder for .git as a broken repository, and fail.
		j.setenv("GOFLAGS", strings.TrimSpace(j.Policy.goSetting("GOFLAGS")+" -buildvcs=false"))
	}
	limits := restriction{ABI: b.abi, Sockets: sockets, Internet: true, Intercept: b.intercepts}
	j.spec.Args = append(m.args, limits.wrap(j.spec.Args)...)
	if b.intercepts {
		return j.startGuard(j.access.readOnly)
	}
	return nil
}

// mounts builds bwrap's arguments.
type mounts struct {
	*job
	args    []string
	emptied []string // folders that the command gets empty
	shown   []string // what is bound into those again
}

func (m *mounts) add(args ...string) { m.args = append(m.args, args...) }

func (m *mounts) bind(option, path string) {
	m.add(option, path, path)
	m.shown = append(m.shown, path)
}

func (m *mounts) visible(path string) bool {
	return !withinAny(path, m.emptied) && !within(path, "/dev") || withinAny(path, m.shown)
}

// emptySharedFolders replaces the folders where programs keep sockets and temporary files, and
// brings back what a command needs from them.
func (m *mounts) emptySharedFolders() {
	home := resolve(m.Policy.Home)
	for _, dir := range []string{"/tmp", "/var/tmp", "/run", "/var/run", m.Policy.getenv("XDG_RUNTIME_DIR")} {
		if dir = resolve(dir); filepath.IsAbs(dir) && isDir(dir) && !slices.Contains(m.emptied, dir) {
			m.emptied = append(m.emptied, dir)
			m.add("--tmpfs", dir)
		}
	}
	needed := append([]string{home, resolve("/etc/resolv.conf"), "/run/current-system", "/run/opengl-driver"}, m.access.readable...)
	for _, repo := range m.access.repositories {
		needed = append(needed, repo.tree, repo.gitDir, repo.commonDir)
	}
	// Version managers put links under /run or /tmp on the PATH.
	dirs := filepath.SplitList(m.Policy.getenv("PATH"))
	for i, dir := range dirs {
		if withinAny(dir, m.emptied) && !withinAny(dir, m.access.writable) {
			if dirs[i] = resolve(dir); !withinAny(dirs[i], m.access.writable) {
				needed = append(needed, dirs[i])
			}
		}
	}
	if len(dirs) > 0 {
		m.setenv("PATH", strings.Join(dirs, ":"))
	}
	needed = slices.DeleteFunc(needed, func(path string) bool { return m.visible(path) || slices.Contains(m.emptied, path) || !exists(path) })
	for _, path := range outermost(needed) {
		m.bind("--ro-bind", path)
	}
}

// ownFolders returns the command's temporary folder, and all the folders whose sockets are its own.
// An emptied folder into which something of the user's was brought back is not one of them.
func (m *mounts) ownFolders() (temp string, own []string) {
	own = slices.DeleteFunc(slices.Clone(m.emptied), func(dir string) bool {
		return slices.ContainsFunc(m.shown, func(path string) bool { return within(path, dir) && !withinAny(path, m.access.writable) })
	})
	if temp = resolve("/tmp"); !slices.Contains(own, temp) && !m.visible(temp) {
		temp = filepath.Join(temp, "command")
	}
	return temp, slices.Concat(own, []string{temp, "/dev/shm"}, m.access.writable)
}

// bindWritable binds the writable folders, and pins the way to each guarded path in them: a renamed
// parent would take the guard along and free its name. A folder that is a mount point cannot be
// renamed, even when a later mount covers it; covering it keeps moves across it working.
func (m *mounts) bindWritable(guarded []string) {
	var pins []string
	for _, path := range guarded {
		for _, dir := range ancestors(path) {
			if withinAny(filepath.Dir(dir), m.access.writable) && isDir(dir) {
				pins = append(pins, dir)
			}
		}
	}
	slices.Sort(pins)
	for _, dir := range slices.Compact(pins) {
		if root := slices.IndexFunc(m.access.writable, func(root string) bool { return within(dir, root) }); !m.visible(dir) {
			m.bind("--ro-bind", m.access.writable[root])
		}
		m.add("--ro-bind", dir, dir)
	}
	for _, root := range m.access.writable {
		m.bind("--bind", root)
	}
}

// hide covers each hidden folder with an empty one, and each hidden file with a stand-in.
func (m *mounts) hide(scratch string) error {
	var files []string
	for _, path := range m.access.hidden {
		switch {
		case !exists(path) || !m.visible(path):
		case isDir(path):
			m.add("--tmpfs", path)
			for _, shown := range m.access.readable {
				if within(shown, path) {
					m.add("--ro-bind-try", shown, shown)
				}
			}
			m.add("--remount-ro", path)
		default:
			files = append(files, path)
		}
	}
	return m.mountStandIns(files, scratch)
}

// hideSockets covers the socket files that are listening now, as a read-only mount lets a
// connection through.
func (m *mounts) hideSockets() {
	table, _ := os.ReadFile("/proc/net/unix")
	names := []string{m.Policy.getenv("SSH_AUTH_SOCK")}
	for line := range strings.Lines(string(table)) {
		if _, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			names = append(names, "/"+name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		path := resolve(name)
		if !filepath.IsAbs(path) || !m.visible(path) || withinAny(path, m.access.hidden) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			m.add("--ro-bind", os.DevNull, path)
		}
	}
}
