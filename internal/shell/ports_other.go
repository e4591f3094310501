//go:build !linux

package shell

import (
	"regexp"
	"strconv"
)

// listeningPorts goes by the addresses that the command printed at its start, as servers do.
func (c *Console) listeningPorts() (ports []int) {
	c.out.mu.Lock()
	printed := c.firstOutput + string(c.out.head)
	c.out.mu.Unlock()
	address := regexp.MustCompile(`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)`)
	for _, match := range address.FindAllStringSubmatch(printed, -1) {
		if port, err := strconv.ParseUint(match[1], 10, 16); err == nil && port > 0 {
			ports = append(ports, int(port))
		}
	}
	return ports
}
