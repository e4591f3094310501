// Package seatbelt writes the profile for macOS's sandbox-exec. It does no I/O, so it is tested on every system, but
// no Mac has run its result. Start at [Rules.Args].
package seatbelt

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// base denies what it does not name. Of the rules for one operation, the last that matches wins.
const base = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.FSEvents") (global-name "com.apple.PowerManagement.control"))

; The arguments of a process come with its environment, and ours holds the provider keys.
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))

; Java and V8 ask about the processor with calls that count as writes. Other runtimes ask about power.
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))

; A command may use the terminals that it opens itself, which carry the extension, but not those of the user's windows.
(allow pseudo-tty)
(allow file-write* file-ioctl (literal "/dev/ptmx") (literal "/dev/tty"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))

; mktemp ignores TMPDIR here. If it failed, a script would go on with an empty name for its temporary folder.
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp\.[A-Za-z0-9]+(/.*)?$"))

; "localhost" misses ::ffff:127.0.0.1, which is how Java binds, and the only other host that a rule can name is "*".
; That must never be used for network-outbound, where even (local ip) would open the whole network.
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// network adds name lookups, and the services with which the system's TLS checks a certificate.
const network = `(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.ocspd") (global-name "com.apple.networkd") (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// Rules say what one command may touch. Paths are absolute, with no links in them.
type Rules struct {
	// Temp is the command's own temporary folder, where it may also have sockets.
	Temp string
	// ReadOnly and Hidden win over Writable, and Readable wins over Hidden.
	Writable, ReadOnly, Hidden, Readable []string
	Network                              bool
}

// Args returns the arguments of sandbox-exec that come before the command.
func (r Rules) Args() (args []string) {
	var profile strings.Builder
	profile.WriteString(base)
	if r.Network {
		profile.WriteString(network)
	}
	// Paths go in as parameters, so that none can be read as a rule.
	rule := func(format string, paths ...string) {
		for _, p := range paths {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+p)
			fmt.Fprintf(&profile, format+"\n", fmt.Sprintf("(param %q)", name))
		}
	}
	rule("(allow file-write* (subpath %s))", append([]string{r.Temp}, r.Writable...)...)
	rule("(allow network-bind network-inbound network-outbound (subpath %s))", r.Temp)
	guarded := slices.Concat(r.ReadOnly, r.Hidden)
	rule("(deny file-write* (subpath %s))", guarded...)
	rule("(deny file-read-data (subpath %s))", r.Hidden...)
	rule("(allow file-read-data (subpath %s))", r.Readable...)
	// A renamed parent would take a guarded path out from under its rule.
	rule("(deny file-write-unlink (literal %s))", parentsOf(guarded)...)
	return append(args, "-p", profile.String())
}

func parentsOf(paths []string) (parents []string) {
	for _, p := range paths {
		for parent := path.Dir(p); parent != p; p, parent = parent, path.Dir(parent) {
			parents = append(parents, parent)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

// JavaOptions returns the JAVA_TOOL_OPTIONS for a command, given the user's own, which come last and so win.
// Java ignores TMPDIR, and with IPv6 sockets it connects to the loopback by an address that no rule can allow.
func (r Rules) JavaOptions(own string) string {
	options := "-Djava.io.tmpdir=" + r.Temp
	if !r.Network {
		options += " -Djava.net.preferIPv4Stack=true"
	}
	return strings.TrimSpace(options + " " + own)
}
