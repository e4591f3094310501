package web

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests only classify and convert. The tests of package tools fetch from servers of their own.

func TestWhichAddressesArePrivate(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "127.0.0.9 ::1 0.0.0.0 :: 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 fd00::1 fe80::1%a ::ffff:10.0.0.1 64:ff9b::a00:1 224.0.0.1",
		false: "192.0.2.1 2001:db8::1 64:ff9b::c000:201",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if hostAt(netip.MustParseAddr(address), 80).Private != want {
				t.Errorf("%s: want Private to be %v", address, want)
			}
		}
	}
}

func TestEachHostHasOneSpelling(t *testing.T) {
	for address, want := range map[string]Host{
		"Docs.Test./a":                 {Name: "docs.test"},
		"http://docs.test:0443":        {Name: "docs.test"},
		"http://LOCALHOST:81":          {Name: "localhost", Port: 81, Private: true},
		"http://[::ffff:127.0.0.1]:81": {Name: "127.0.0.1", Port: 81, Private: true},
	} {
		if _, got, err := NewVisit(address); got != want || err != nil {
			t.Errorf("%s: got %+v and %v", address, got, err)
		}
	}
}

func TestMarkdownIsNotFarLargerThanItsPage(t *testing.T) {
	for name, page := range map[string]string{
		"deep quotes":      strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>a", 500),
		"a wide span":      `<table><tr><th colspan="900000" rowspan="900000">a</table>`,
		"an unclosed link": `<p><a href="/` + strings.Repeat("x", 1000) + `">` + strings.Repeat("<p>a", 500),
		"ragged rows":      "<table><tr>" + strings.Repeat("<th>a", 1000) + strings.Repeat("<tr><td>a", 1000),
	} {
		if markdown, err := toMarkdown(page); err != nil || len(markdown) > 5*len(page) || !strings.Contains(markdown, "a") {
			t.Errorf("%s: got %d bytes of %d, and %v", name, len(markdown), len(page), err)
		}
	}
}

func TestAPageIsCutAfterItsLastAllowedTag(t *testing.T) {
	page := strings.Repeat("<p>a", maxTags)
	for more, wantCut := range map[string]bool{"": false, "<p>b": true} {
		if got, isCut := withFewerTags(page + more); got != page || isCut != wantCut {
			t.Errorf("with %q: got %d bytes of %d, and %v", more, len(got), len(page), isCut)
		}
	}
}
