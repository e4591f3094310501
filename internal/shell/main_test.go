package shell

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// TestMain lets a copy of the test binary, named probe, try sockets from inside a sandbox.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "probe" {
		os.Exit(m.Run())
	}
	if err := probe(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	fmt.Println("reached")
	syscall.Exit(0) // Under the race detector, any other exit sleeps for a second.
}

func probe(verb, network, address string) error {
	if verb == "serve" {
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		address = listener.Addr().String()
	}
	var dialer net.Dialer
	if network == "mptcp" {
		network = "tcp"
		dialer.SetMultipathTCP(true)
	}
	conn, err := dialer.Dial(network, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if network == "udp" {
		_, _ = conn.Write([]byte("?"))
		_, err = conn.Read(make([]byte, 1))
	}
	return err
}
