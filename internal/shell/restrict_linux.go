package shell

// Landlock and seccomp restrict their caller, so this binary is run again as a step that restricts
// itself and then becomes the shell. Both act on one thread, which is enough: package initialization
// is locked to the main thread, and exec ends the others.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"agent-ls/internal/json"
	"agent-ls/internal/shell/intercept"
	"agent-ls/internal/shell/process"
)

// The versions of Landlock that brought what we use.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiScopes      = 6
	abiSocketFiles = 9
)

const (
	restrictMarker = "--agent-ls-restrict"

	accessFirstVersion = 1<<13 - 1
	accessSocketFile   = 1 << 16
	accessRead         = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	accessOfFiles      = accessRead | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | accessSocketFile
	accessMakeDevices  = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

func init() {
	if len(os.Args) > 3 && os.Args[0] == process.Self && os.Args[1] == restrictMarker {
		fmt.Fprintln(os.Stderr, "cannot enter the sandbox:", becomeRestricted(os.Args[2], os.Args[3:]))
		syscall.Exit(126)
	}
}

// A restriction is what the restricting step applies to itself. It is passed as JSON in an argument.
type restriction struct {
	ABI int
	// Files says to apply Writable, Readable and Hidden. Under bubblewrap it is false, as mounts do that work.
	Files                      bool
	Writable, Readable, Hidden paths
	// Sockets are the folders whose socket files can be reached.
	Sockets paths
	// Internet allows IP sockets, which in a network namespace reach only its loopback.
	Internet bool
	// Intercept hands the calls that change a path to the listener whose socket is at process.ExtraFD.
	Intercept bool
}

// paths are encoded as byte strings, because JSON would alter a name that is not UTF-8.
type paths []string

func (p paths) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(p))
	for i, path := range p {
		raw[i] = []byte(path)
	}
	return json.Marshal(raw)
}

func (p *paths) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	err := json.Unmarshal(data, &raw)
	for _, path := range raw {
		*p = append(*p, string(path))
	}
	return err
}

// wrap returns the arguments that run a program under the restriction.
func (r restriction) wrap(args []string) []string {
	encoded, _ := json.Marshal(r) // Nothing in it can fail to encode.
	return append([]string{process.Self, restrictMarker, string(encoded)}, args...)
}

// becomeRestricted applies a restriction and then executes args. It returns only on failure.
func becomeRestricted(encoded string, args []string) error {
	syscall.CloseOnExec(3) // process.Self
	var r restriction
	if err := json.Unmarshal([]byte(encoded), &r); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if err := errors.Join(r.applyLandlock(), filterSockets(r.Internet), dropCapabilities()); err != nil {
		return err
	}
	if r.Intercept {
		if err := intercept.Install(process.ExtraFD); err != nil {
			return err
		}
	}
	return syscall.Exec(args[0], args, os.Environ())
}

// dropCapabilities leaves root only its right to ignore file modes, which it needs in a container
// whose workspace another user owns. That right overrides neither Landlock nor a read-only mount.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	keep := held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	kept := [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return os.NewSyscallError("capset", unix.Capset(&header, &kept[0]))
}

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

func (r restriction) applyLandlock() error {
	var attr unix.LandlockRulesetAttr
	if r.Files {
		attr.Handled_access_fs = accessFirstVersion
		if r.ABI >= abiTruncate {
			attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
		}
	}
	if r.ABI >= abiSocketFiles {
		attr.Handled_access_fs |= accessSocketFile
	}
	if attr.Handled_access_fs != 0 && r.ABI >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER // Moves between folders are refused unless granted.
	}
	if r.ABI >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if attr.Handled_access_fs == 0 && attr.Scoped == 0 {
		return nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	rules := ruleset{fd: fd, handled: attr.Handled_access_fs}
	rules.grant(accessSocketFile, r.Sockets...)
	if r.Files {
		rules.grant(unix.LANDLOCK_ACCESS_FS_READ_DIR, "/")
		rules.grantReadAround("/", r.Hidden)
		rules.grant(accessRead, r.Readable...)
		rules.grant(attr.Handled_access_fs&^(accessSocketFile|accessMakeDevices), r.Writable...)
	} else {
		rules.grant(unix.LANDLOCK_ACCESS_FS_REFER, "/")
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("apply a Landlock ruleset: %w", errno)
	}
	return nil
}

type ruleset struct {
	fd      uintptr
	handled uint64
}

// grant gives rights beneath each path. A path that cannot take a rule stays closed.
func (s ruleset) grant(rights uint64, paths ...string) {
	for _, path := range paths {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & s.handled, Parent_fd: int32(fd)}
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rule.Allowed_access &= accessOfFiles
		}
		_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, s.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		_ = unix.Close(fd)
	}
}

// grantReadAround grants reading of everything below path but the hidden paths. Landlock cannot deny a path, so this
// grants each sibling of the folders that lead to one.
func (s ruleset) grantReadAround(path string, hidden []string) {
	switch {
	case slices.Contains(hidden, path):
	case slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }):
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			s.grantReadAround(filepath.Join(path, entry.Name()), hidden)
		}
	default:
		s.grant(accessRead, path)
	}
}
