// Package web fetches one page for web_fetch, and never contacts a host that it was not told it may.
//
// Start at Visit. host.go says which addresses are private, page.go reads a response, and markdown.go converts it.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxURLBytes    = 4096
	maxRedirects   = 5
	requestTimeout = 30 * time.Second
)

// Visit is the fetching of one page, which may stop on its way to wait for permission.
type Visit struct {
	// URL is where the visit has got to.
	URL       *url.URL
	redirects int
	admitted  []Host
}

// NotAdmitted is the error of a visit that must contact a further host. After Admit, Get goes on from there.
type NotAdmitted struct {
	Host Host
	// Resolved says that Host is the private address behind the URL's name, and not the target of a redirect.
	Resolved bool
}

func (NotAdmitted) Error() string { return "the host has not been allowed" }

// NewVisit checks a URL, and returns its host. It does no I/O, as even looking up a name would send it out.
func NewVisit(address string) (*Visit, Host, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, Host{}, errors.Unwrap(err)
	}
	host, err := hostOf(parsed)
	return &Visit{URL: parsed}, host, err
}

// Admit lets the visit contact a host.
func (v *Visit) Admit(host Host) { v.admitted = append(v.admitted, host) }

// Get fetches the page, and follows redirects among the admitted hosts.
func (v *Visit) Get(ctx context.Context) (Page, error) {
	for {
		host, err := hostOf(v.URL)
		if err != nil {
			return Page{}, fmt.Errorf("it redirects to a URL that cannot be used: %w", err)
		}
		if !slices.Contains(v.admitted, host) {
			return Page{}, NotAdmitted{Host: host}
		}
		page, next, err := v.request(ctx)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return Page{}, fmt.Errorf("it took more than the limit of %s", requestTimeout)
		case err != nil || next == nil:
			return page, err
		case v.redirects == maxRedirects:
			return Page{}, fmt.Errorf("it redirects more than the limit of %d times", maxRedirects)
		}
		v.URL = next
		v.redirects++
	}
}

// request returns the page at v.URL, or else the URL that it redirects to.
func (v *Visit) request(ctx context.Context) (Page, *url.URL, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.URL.String(), nil)
	if err != nil {
		return Page{}, nil, err
	}
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	request.Header.Set("User-Agent", "agent-ls")
	// There is no proxy, as it would resolve the name where we cannot check the address.
	transport := &http.Transport{DialContext: v.dial, ForceAttemptHTTP2: true, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Page{}, nil, err
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return Page{}, next, nil
	}
	page, err := readPage(response)
	return page, nil, err
}

// dial checks each address just before it connects, so a name cannot resolve to one address for the check and then to another.
func (v *Visit) dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, _ := net.SplitHostPort(address)
	if strings.HasSuffix(canonicalName(name), ".localhost") {
		// Browsers do the same (RFC 6761), and not every system's resolver does.
		address = net.JoinHostPort("127.0.0.1", port)
	}
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		host := hostAt(target.Addr(), int(target.Port()))
		asLocalhost := Host{Name: localhost, Port: host.Port, Private: true}
		if !host.Private || slices.Contains(v.admitted, host) || target.Addr().IsLoopback() && slices.Contains(v.admitted, asLocalhost) {
			return nil
		}
		return NotAdmitted{Host: host, Resolved: true}
	}}
	return dialer.DialContext(ctx, network, address)
}
