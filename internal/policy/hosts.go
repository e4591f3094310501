package policy

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Host is a server that a call would contact.
type Host struct {
	// Name is an address, or a name in lower case.
	Name string
	// Port is 0 for 80 and 443, so that http and https are one host.
	Port int
	// Private says that it is on this machine or a local network, whose services often trust whoever can reach them.
	Private bool
}

func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(h.Port))
}

func (e Effects) reachesPrivateHost() bool { return e.Host != nil && e.Host.Private }

func (r Rule) deniesHost(call Effects) bool {
	if r.Names(string(Network)) && (r.Pattern == "" || r.Pattern == "*") {
		return true
	}
	name, coversPort := r.hostPattern(call.Host.Port)
	coversName := matchesHost(name, call.Host.Name) || matchesHost("*."+name, call.Host.Name)
	return r.concerns(call) && (r.Pattern == "" || coversName && coversPort)
}

// allowsHost covers a private host only by its very name: "*" was not written with the user's router in mind.
func (r Rule) allowsHost(host Host) bool {
	name, coversPort := r.hostPattern(host.Port)
	if host.Private {
		return coversPort && !strings.ContainsAny(name, "*?[") && matchesHost(name, host.Name)
	}
	return r.Pattern == "" || coversPort && matchesHost(name, host.Name)
}

// hostPattern splits a pattern of the form HOST or HOST:PORT. One with no port covers every port.
func (r Rule) hostPattern(port int) (name string, coversPort bool) {
	name, ownPort, err := net.SplitHostPort(r.Pattern)
	if err != nil {
		name, ownPort = strings.Trim(r.Pattern, "[]"), "*"
	}
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		name = address.Unmap().String()
	}
	return name, ownPort == "*" || ownPort == strconv.Itoa(port) || port == 0 && (ownPort == "80" || ownPort == "443")
}

var thisMachine = []string{"localhost", "127.0.0.1", "::1"}

func matchesHost(pattern, name string) bool {
	matches, _ := path.Match(pattern, name)
	return matches || slices.Contains(thisMachine, pattern) && slices.Contains(thisMachine, name)
}

func isHostAllowed(call Effects, rules []Rule, allowances []Allowance) bool {
	byRule := slices.ContainsFunc(rules, func(r Rule) bool { return r.concerns(call) && r.allowsHost(*call.Host) })
	return byRule || slices.ContainsFunc(allowances, func(a Allowance) bool { return a.Tool == call.Tool && a.Host == call.Host.String() })
}
