package harness

import "syscall"

// launcherAttributes end the launcher when perfkit is killed, which takes a waiting job out of its queue.
func launcherAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
