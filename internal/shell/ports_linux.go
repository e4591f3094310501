package shell

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// listeningPorts matches the sockets that the command's processes hold against the kernel's tables of sockets.
func (c *Console) listeningPorts() (ports []int) {
	for _, pid := range c.tree.Pids() {
		held := socketsOf(pid)
		if len(held) == 0 {
			continue
		}
		for _, name := range []string{"tcp", "tcp6"} {
			// Each process shows the table of its own network namespace.
			table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, name))
			for line := range strings.Lines(string(table)) {
				if port, inode, listens := parseListener(line); listens && held[inode] {
					ports = append(ports, port)
				}
			}
		}
	}
	return ports
}

// socketsOf returns the set of the inodes of a process's sockets.
func socketsOf(pid int) map[string]bool {
	inodes := map[string]bool{}
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	descriptors, _ := os.ReadDir(dir)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(dir + descriptor.Name())
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes
}

func parseListener(line string) (port int, inode string, listens bool) {
	const addressField, stateField, inodeField, listening = 1, 3, 9, "0A"
	fields := strings.Fields(line)
	if len(fields) <= inodeField || fields[stateField] != listening {
		return 0, "", false
	}
	_, hex, _ := strings.Cut(fields[addressField], ":")
	number, err := strconv.ParseUint(hex, 16, 16)
	return int(number), fields[inodeField], err == nil
}
