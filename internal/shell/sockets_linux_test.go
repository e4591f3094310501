package shell

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

func (m *machine) listen(network, address string) string {
	listener := must(net.Listen(network, address))
	m.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func (m *machine) admits(gap string) bool {
	return strings.Contains(strings.Join(m.box.describe().Gaps, " "), gap)
}

func TestSandboxBlocksTheNetwork(t *testing.T) {
	inSandboxes(t, allSandboxes, func(m *machine) {
		m.installProbe()
		tcp := m.listen("tcp", "127.0.0.1:0")
		udp := must(net.ListenPacket("udp", "127.0.0.1:0"))
		defer func() { _ = udp.Close() }()
		go func() {
			for buffer := make([]byte, 1); ; {
				_, from, err := udp.ReadFrom(buffer)
				if err != nil {
					return
				}
				_, _ = udp.WriteTo(buffer, from)
			}
		}()
		for _, line := range []string{"probe dial tcp " + tcp, "probe dial mptcp " + tcp, "probe dial udp " + udp.LocalAddr().String()} {
			m.fails(line, "network: true")
			m.succeeds(Command{Line: line, Network: true})
		}
		if result := m.run(Command{Line: "touch ~/x", Network: true}); result.ExitCode == 0 {
			m.Error("the network opened the home folder")
		}
		m.works("probe serve unix $TMPDIR/own.sock && probe serve unix own.sock")
		if m.full() {
			m.works("probe serve tcp 127.0.0.1:0")
		} else {
			m.fails("probe serve tcp 127.0.0.1:0", "network: true")
		}
	})
}

func TestSandboxBlocksTheUsersSocketsOrSaysSo(t *testing.T) {
	inSandboxes(t, allSandboxes, func(m *machine) {
		m.installProbe()
		want := func(c Command, open bool) {
			m.Helper()
			m.outside(c.Line)
			if result := m.run(c); (result.ExitCode == 0) != open {
				m.Errorf("%s (network %v): want open %v, got %+v", c.Line, c.Network, open, result)
			}
		}
		temp := must(os.MkdirTemp("/tmp", "s"))
		defer removeTree(temp)
		for _, path := range []string{m.path("~/agent.sock"), temp + "/agent.sock"} {
			line := "probe dial unix " + m.listen("unix", path)
			want(Command{Line: line}, m.admits("your socket files"))
			want(Command{Line: line, Network: true}, m.admits("your socket files"))
		}
		abstract := "probe dial unix " + m.listen("unix", "@"+m.home)
		want(Command{Line: abstract}, !m.full() && m.admits("abstract"))
		want(Command{Line: abstract, Network: true}, m.admits("abstract"))
		want(Command{Line: fmt.Sprint("kill -0 ", os.Getpid())}, m.admits("signal"))

		resume := m.pause("fifo", ":", "probe dial unix ~/late.sock")
		m.listen("unix", m.path("~/late.sock"))
		if result := resume(); (result.ExitCode == 0) != m.admits("socket file") {
			m.Errorf("a socket made later: %+v", result)
		}
	})
}
