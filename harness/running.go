package harness

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"os"
	"strconv"

	"github.com/perfkit/perfkit/harness/internal/timer"
)

// clientName starts this program as a timer that can reach any host. The usual timer has no resolver and no TLS.
const clientName = "perfkit-client"

func init() {
	if len(os.Args) > 0 && os.Args[0] == clientName {
		timer.MainWith(dialService)
	}
}

// startClient is the place of a service that is already running.
func startClient(context.Context) (*link, error) { return startSelf(clientName) }

func dialService(ctx context.Context, service timer.Service) (timer.Socket, io.ReadWriter, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(service.Host, strconv.Itoa(service.Port)))
	if err != nil {
		return nil, nil, err
	}
	socket := conn.(*net.TCPConn)
	if !service.TLS {
		return socket, timer.Quick(socket), nil
	}
	stream := tls.Client(socket, &tls.Config{ServerName: service.Host, NextProtos: []string{"http/1.1"}})
	if err := stream.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, nil, err
	}
	return socket, stream, nil
}
