//go:build !linux

package shell

// listeningPorts goes by the addresses that the command printed at its start, as servers do.
func (c *Console) listeningPorts() []int {
	c.out.mu.Lock()
	printed := c.firstOutput + string(c.out.head)
	c.out.mu.Unlock()
	return AnnouncedPorts(printed)
}
