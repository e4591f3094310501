package shell

import (
	"regexp"
	"strconv"
	"sync"
)

var announcedPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):|` +
		`(?:listening|running|started|serving)\b.*?(?:\bport(?:\(s\))?:? ?|\b(?:on|at) \*?:))(\d+)`)
})

// AnnouncedPorts returns the ports on which a server's output says that it listens. It is for the systems on which
// the sockets of a command cannot be listed.
func AnnouncedPorts(output string) (ports []int) {
	for _, match := range announcedPort().FindAllStringSubmatch(output, -1) {
		if port, err := strconv.ParseUint(match[1], 10, 16); err == nil && port > 0 {
			ports = append(ports, int(port))
		}
	}
	return ports
}
