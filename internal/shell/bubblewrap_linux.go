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
	// setupTimeout bounds the trial command, and the git command that prepares a masked index.
	setupTimeout = 10 * time.Second
	// maxHidden is what fits in bwrap's 9,000 arguments, at three for each file.
	maxHidden = 2500
)

// bubblewrap runs a command in namespaces of its own, in which the whole machine is mounted read-only but for the
// workspace.
type bubblewrap struct {
	path string
	// abi is the version of Landlock, which is used too: it blocks the socket files that a read-only mount leaves open.
	abi int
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
		gaps = append(gaps, "On this kernel, a socket file outside /run and the temporary folders is hidden "+
			"only if it was listening under that name when the command started.")
	}
	if b.abi < abiScopes {
		gaps = append(gaps, "On this kernel, a command that is given the network can also reach abstract sockets, such as X11's.")
	}
	return Sandbox{Name: Bubblewrap, Full: true, Gaps: gaps}
}

func (b bubblewrap) records() bool { return b.intercepts }

// base returns the arguments for a read-only machine with no network unless asked.
func (b bubblewrap) base(network bool) []string {
	// --die-with-parent is left out: it kills the command at once, while our supervisor gives it time to clean up.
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
		return fmt.Errorf("it can hide %d secret files and there are %d; "+
			"list folders of test keys under readable in the [shell] settings", maxHidden, n)
	}
	scratch, err := j.tempDir()
	if err != nil {
		return err
	}
	// A later mount covers an earlier one, so the order below is the order of precedence.
	m := &mounts{job: j, args: b.base(j.Network)}
	if j.Loopback != nil && !j.Network {
		m.args = j.Loopback.wrap(b.base(true))
	}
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
	shown   []string // paths that are mounted, and so visible even inside an emptied folder
}

func (m *mounts) add(args ...string) { m.args = append(m.args, args...) }

func (m *mounts) bind(option, path string) {
	m.add(option, path, path)
	m.shown = append(m.shown, path)
}

// visible reports whether the command will see a path of this machine, given the mounts so far.
func (m *mounts) visible(path string) bool {
	return !withinAny(path, m.emptied) && !within(path, "/dev") || withinAny(path, m.shown)
}

// emptySharedFolders gives the command empty copies of the folders where other programs keep sockets and temporary
// files. It then mounts back the few paths in them that a command needs.
func (m *mounts) emptySharedFolders() {
	home := resolve(m.Policy.Home)
	shared := []string{"/tmp", "/var/tmp", "/run", "/var/run", m.Policy.getenv("XDG_RUNTIME_DIR")}
	ofHome := []string{home}
	if m.Policy.ReadOnly {
		shared = append(shared, "/home", "/root", "/mnt", "/media", home)
		ofHome = m.Policy.expand([]string{"~/.gitconfig", "~/.config/git/config", "~/.config/git/ignore", "~/.gitignore", "~/.gitignore_global"})
	}
	for _, dir := range shared {
		dir = resolve(dir)
		if filepath.IsAbs(dir) && dir != "/" && isDir(dir) && !slices.Contains(m.emptied, dir) {
			m.emptied = append(m.emptied, dir)
			m.add("--tmpfs", dir)
		}
	}
	needed := slices.Concat(ofHome, []string{resolve("/etc/resolv.conf"), "/run/current-system", "/run/opengl-driver"}, m.access.readable)
	for _, repo := range m.access.repositories {
		needed = append(needed, repo.tree, repo.gitDir, repo.commonDir)
	}
	// Version managers put links under /run or /tmp on the PATH.
	dirs := filepath.SplitList(m.Policy.getenv("PATH"))
	for i, dir := range dirs {
		if withinAny(dir, m.emptied) && !withinAny(dir, m.access.writable) {
			dirs[i] = resolve(dir)
			if !withinAny(dirs[i], m.access.writable) {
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

// ownFolders returns the command's temporary folder, and the folders in which it may connect to socket files. An
// emptied folder is one of those only if none of the user's files were mounted back into it.
func (m *mounts) ownFolders() (temp string, own []string) {
	own = slices.DeleteFunc(slices.Clone(m.emptied), func(dir string) bool {
		return slices.ContainsFunc(m.shown, func(path string) bool { return within(path, dir) && !withinAny(path, m.access.writable) })
	})
	temp = resolve("/tmp")
	if !slices.Contains(own, temp) && !m.visible(temp) {
		temp = filepath.Join(temp, "command")
	}
	return temp, slices.Concat(own, []string{temp, "/dev/shm"}, m.access.writable)
}

// bindWritable mounts the writable folders. It first makes each folder above a guarded path a mount point, because a
// mount point cannot be renamed: renaming the folder would carry the read-only mount away and leave the protected
// name free. The writable mount then covers those mounts, so that moving a file between the folders still works.
func (m *mounts) bindWritable(guarded []string) {
	var parents []string
	for _, path := range guarded {
		for _, dir := range ancestors(path) {
			if withinAny(filepath.Dir(dir), m.access.writable) && isDir(dir) {
				parents = append(parents, dir)
			}
		}
	}
	slices.Sort(parents)
	for _, dir := range slices.Compact(parents) {
		if !m.visible(dir) {
			root := slices.IndexFunc(m.access.writable, func(root string) bool { return within(dir, root) })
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

// hideSockets covers the socket files that are listening now, because a read-only mount does not stop a connection.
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
