package timer

import (
	"io"
	"syscall"
	"unsafe"
)

// Quick reads and writes a non-blocking pipe or socket without telling the Go runtime of each system
// call. Told, it wakes its monitor thread, which costs more than the rest of a short call.
func Quick(pipe Socket) io.ReadWriter {
	conn, _ := pipe.SyscallConn() // fails only for a nil file
	return quickPipe{conn}
}

type quickPipe struct{ conn syscall.RawConn }

func (q quickPipe) Read(p []byte) (int, error) {
	n, err := transfer(q.conn.Read, syscall.SYS_READ, p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (q quickPipe) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = transfer(q.conn.Write, syscall.SYS_WRITE, p[written:])
	}
	return written, err
}

func transfer(whenReady func(func(fd uintptr) bool) error, trap uintptr, p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := whenReady(func(fd uintptr) bool {
		n, _, errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		err = errno
	}
	if err != nil {
		return 0, err
	}
	return int(n), nil
}
