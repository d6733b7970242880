package timer

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// listeningPorts lists the TCP ports on which the function's processes listen.
func listeningPorts() (ports []string) {
	held := map[string]bool{}
	for _, pid := range descendants() {
		folder := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			link, _ := os.Readlink(folder + entry.Name())
			held[link] = true
		}
	}
	const address, state, inode, listening = 1, 3, 9, "0A"
	for line := range strings.Lines(string(readProc("/proc/net/tcp")) + string(readProc("/proc/net/tcp6"))) {
		columns := strings.Fields(line)
		if len(columns) > inode && columns[state] == listening && held["socket:["+columns[inode]+"]"] {
			_, hexadecimal, _ := strings.Cut(columns[address], ":")
			port, _ := strconv.ParseInt(hexadecimal, 16, 32)
			ports = append(ports, strconv.FormatInt(port, 10))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
