package seatbelt

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// expanded returns the profile without its comments, and with each parameter's value in its place.
func expanded(r Rules) string {
	args := r.Args()
	profile := regexp.MustCompile(`(?m)^;.*\n`).ReplaceAllString(args[len(args)-1], "")
	for pair := range slices.Chunk(args[:len(args)-2], 2) {
		name, value, _ := strings.Cut(pair[1], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, value)
	}
	return profile
}

func TestTheRulesThatWinComeLater(t *testing.T) {
	rest := expanded(Rules{Temp: "/t", Writable: []string{"/w"}, ReadOnly: []string{"/w/a/.git"}, Hidden: []string{"/h"}, Readable: []string{"/h/r"}})
	for _, rule := range []string{
		"(deny default)", `(deny file-read-data (regex #"^/dev/ttys`, "com.apple.sandbox.pty", "/T/tmp",
		"(allow file-write* (subpath /w))", "(deny file-write* (subpath /w/a/.git))", "(deny file-write* (subpath /h))",
		"(deny file-read-data (subpath /h))", "(allow file-read-data (subpath /h/r))", "(deny file-write-unlink (literal /w/a))",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, rule)
		if !found {
			t.Fatalf("%s is missing or out of order", rule)
		}
	}
}

func TestOnlyNetworkOpensTheWayOutAndTheSecurityServer(t *testing.T) {
	wayOut := regexp.MustCompile(`network-outbound.*(\*:\*|local ip)`)
	for _, network := range []bool{false, true} {
		rules := Rules{Temp: "/t", Network: network}
		profile := expanded(rules)
		if wayOut.MatchString(profile) != network || strings.Contains(profile, "SecurityServer") != network {
			t.Errorf("with network %v:\n%s", network, profile)
		}
		if strings.Count(profile, "(") != strings.Count(profile, ")") {
			t.Errorf("unbalanced:\n%s", profile)
		}
		if options := rules.JavaOptions("-Xmx1g"); strings.Contains(options, "preferIPv4Stack") == network || !strings.HasSuffix(options, " -Xmx1g") {
			t.Errorf("with network %v: %s", network, options)
		}
	}
}

func TestAPathIsNeverPartOfTheProfile(t *testing.T) {
	args := Rules{Temp: "/t", Writable: []string{`/w") (allow default) ("`}}.Args()
	if strings.Contains(args[len(args)-1], "allow default") {
		t.Error(args)
	}
}

func TestOnlyTheNamesOfMktempAreOpenInTheUsersTemporaryFolder(t *testing.T) {
	open := regexp.MustCompile(regexp.MustCompile(`#"(\^/private/var/folders[^"]*)"`).FindStringSubmatch(base)[1])
	for name, want := range map[string]bool{"tmp.3weETi2UK3": true, "tmp.3weETi2UK3/a/b": true, "xcrun_db": false, "nvim.me/tmp.a": false} {
		if open.MatchString("/private/var/folders/3r/s8llv/T/"+name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
