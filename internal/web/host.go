package web

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const localhost = "localhost"

// Host has the fields of policy.Host, which describes them.
type Host struct {
	Name    string
	Port    int
	Private bool
}

// hostOf gives each host one spelling, so that no other spelling can get past a rule.
func hostOf(u *url.URL) (Host, error) {
	port, err := strconv.ParseUint("0"+u.Port(), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return Host{}, errors.New("it must start with http:// or https://")
	case len(u.String()) > maxURLBytes:
		return Host{}, fmt.Errorf("it is longer than the limit of %d bytes", maxURLBytes)
	case u.User != nil:
		return Host{}, errors.New("it must hold no user name or password")
	case err != nil:
		return Host{}, errors.New("its port is above 65535")
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return hostAt(address, int(port)), nil
	}
	name := canonicalName(u.Hostname())
	if name == "" || strings.Trim(u.Hostname(), nameCharacters) != "" {
		return Host{}, errors.New("it needs a host name in ASCII, with any other letters in punycode")
	}
	return Host{Name: name, Port: unlessUsual(int(port)), Private: name == localhost}, nil
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

func canonicalName(name string) string { return strings.TrimRight(strings.ToLower(name), ".") }

func hostAt(address netip.Addr, port int) Host {
	address = address.Unmap().WithZone("")
	return Host{Name: address.String(), Port: unlessUsual(port), Private: isPrivate(address)}
}

func unlessUsual(port int) int {
	if port == 80 || port == 443 {
		return 0
	}
	return port
}

// internalRanges are not on the internet, though package netip counts them as global.
var internalRanges = []string{
	"0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "::/96", "fec0::/10", "64:ff9b:1::/48",
	"100.64.0.0/10",    // carrier-grade NAT, and Tailscale
	"168.63.129.16/32", // Azure's services for a virtual machine
}

// isPrivate reports whether an address is on this machine or a local network.
func isPrivate(address netip.Addr) bool {
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		// NAT64 leads to the IPv4 address in the last four bytes.
		return isPrivate(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	isInternal := slices.ContainsFunc(internalRanges, func(r string) bool { return netip.MustParsePrefix(r).Contains(address) })
	return isInternal || address.IsPrivate() || !address.IsGlobalUnicast()
}
