package timer

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// The timer makes its own sockets. With packages net and net/http it would be twice as large, a local one
// would start later and hold more, and a call would pass through three goroutines inside its time.

// Socket is a connection, as package os or net makes it.
type Socket interface {
	io.ReadWriteCloser
	syscall.Conn
	SetDeadline(time.Time) error
}

// Dialer connects to a service that may be anywhere. Its bytes go through the stream, which may encrypt them.
type Dialer func(ctx context.Context, service Service) (socket Socket, stream io.ReadWriter, err error)

// ip is an address of 4 or 16 bytes.
type ip []byte

var loopbacks = []ip{{127, 0, 0, 1}, {15: 1}}

func newSocket(host ip, port int) (fd int, address syscall.Sockaddr, err error) {
	family := syscall.AF_INET
	if len(host) == 4 {
		address = &syscall.SockaddrInet4{Port: port, Addr: [4]byte(host)}
	} else {
		family, address = syscall.AF_INET6, &syscall.SockaddrInet6{Port: port, Addr: [16]byte(host)}
	}
	syscall.ForkLock.RLock() // no child may inherit it
	defer syscall.ForkLock.RUnlock()
	fd, err = syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true)
	_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1) // accepted sockets inherit it
	return fd, address, nil
}

// dial connects to an address of this machine.
func dial(ctx context.Context, host ip, port int, deadline time.Time) (*os.File, error) {
	fd, address, err := newSocket(host, port)
	if err != nil {
		return nil, err
	}
	err = syscall.Connect(fd, address)
	socket := os.NewFile(uintptr(fd), "socket")
	if errors.Is(err, syscall.EINPROGRESS) || errors.Is(err, syscall.EINTR) {
		defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
		_ = socket.SetDeadline(deadline)
		err = awaitConnection(socket)
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return socket, nil
}

func awaitConnection(socket *os.File) error {
	var refusal error
	raw, _ := socket.SyscallConn() // fails only for a nil file
	err := raw.Write(func(fd uintptr) bool {
		if code, _ := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_ERROR); code != 0 {
			refusal = syscall.Errno(code)
			return true
		}
		_, pending := syscall.Getpeername(int(fd))
		return pending == nil
	})
	return errors.Join(err, refusal)
}

// listen takes a free port of the loopback address.
func listen() (listener *os.File, port int, err error) {
	fd, address, err := newSocket(loopbacks[0], 0)
	if err != nil {
		return nil, 0, err
	}
	err = errors.Join(syscall.Bind(fd, address), syscall.Listen(fd, syscall.SOMAXCONN))
	if err == nil {
		address, err = syscall.Getsockname(fd)
	}
	if err != nil {
		return nil, 0, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), "listener"), address.(*syscall.SockaddrInet4).Port, nil
}

// accept returns nil if the listener is closed first.
func accept(listener *os.File) (connection *os.File) {
	raw, _ := listener.SyscallConn() // fails only for a nil file
	_ = raw.Read(func(fd uintptr) bool {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		accepted, _, err := syscall.Accept(int(fd))
		if err == nil {
			syscall.CloseOnExec(accepted)
			_ = syscall.SetNonblock(accepted, true)
			connection = os.NewFile(uintptr(accepted), "socket")
		}
		return err == nil
	})
	return connection
}

// isQuiet reports whether an idle connection is still open, with nothing to read.
func isQuiet(socket syscall.RawConn) (quiet bool) {
	_ = socket.Control(func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		quiet = errors.Is(err, syscall.EAGAIN)
	})
	return quiet
}
