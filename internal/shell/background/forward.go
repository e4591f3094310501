package background

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"

	"github.com/sourcegraph/conc"
)

// forwards are the listeners on the machine's loopback that lead to a job's private ports.
type forwards struct {
	urls    map[int]string // by the job's port
	serving conc.WaitGroup
}

// Open returns the URL at which the user's browser reaches one of the job's ports, or its lowest for 0. For a job on a
// private loopback it starts to forward that port, until the job ends. Only the user may ask for this.
func (j *ShellJob) Open(port int) (url string, err error) {
	ports := j.Ports()
	if port == 0 && len(ports) > 0 {
		port = ports[0]
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.life.Err() != nil:
		return "", fmt.Errorf("%s has ended. Ask the agent to start it again.", j.ID)
	case len(ports) == 0:
		return "", fmt.Errorf("%s listens on no port. If it is still starting, try again in a moment.", j.ID)
	case !slices.Contains(ports, port):
		return "", fmt.Errorf("%s does not listen on port %d. Choose one of %v.", j.ID, port, ports)
	case j.unsharedErr != nil:
		return "", fmt.Errorf("%s cannot be reached, as its loopback could not be shared: %w", j.ID, j.unsharedErr)
	case j.loopback == nil:
		return fmt.Sprintf("http://localhost:%d/", port), nil
	case j.forwards.urls[port] != "":
		return j.forwards.urls[port], nil
	}
	// Pages often name their own port, so the same number is used if it is free.
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", err
	}
	if j.forwards.urls == nil {
		j.forwards.urls = map[int]string{}
	}
	j.forwards.urls[port] = "http://" + listener.Addr().String() + "/"
	j.forwards.serving.Go(func() { j.forward(listener, port) })
	return j.forwards.urls[port], nil
}

// closeForwards waits for the forwards, which end with the job's life.
func (j *ShellJob) closeForwards() {
	// Taking the lock waits for an Open that is under way. A later one sees that the job has ended.
	j.mu.Lock()
	j.forwards.urls = nil
	j.mu.Unlock()
	j.forwards.serving.Wait()
}

func (j *ShellJob) forward(listener net.Listener, port int) {
	var relays conc.WaitGroup
	defer relays.Wait()
	defer func() { _ = listener.Close() }()
	defer context.AfterFunc(j.life, func() { _ = listener.Close() })()
	for {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		// Each dial starts a process, so they are made one at a time.
		inner, err := j.loopback.Dial(j.life, port)
		if err != nil {
			slog.Debug("forward a job's port", "job", j.ID, "error", err)
			_ = outer.Close()
			continue
		}
		relays.Go(func() { relay(j.life, outer.(*net.TCPConn), inner.(*net.TCPConn)) })
	}
}

// relay copies both ways until both sides have finished, or ctx ends.
func relay(ctx context.Context, a, b *net.TCPConn) {
	closeBoth := func() {
		_ = a.Close()
		_ = b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, from); err != nil {
			closeBoth()
		}
		_ = to.CloseWrite()
	}
	var other conc.WaitGroup
	other.Go(func() { pass(a, b) })
	pass(b, a)
	other.Wait()
}
