package harness

import "syscall"

func launcherAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
