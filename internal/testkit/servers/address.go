package servers

import (
	"context"
	"net"
)

// FreeAddress finds an unused loopback address and port. It leaves a closed connection
// waiting there, so for a minute the kernel picks that port for nobody else, while a
// server that names it can still listen.
func FreeAddress() (string, error) {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	address := listener.Addr().String()
	client, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer client.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return "", err
	}
	return address, accepted.Close() // the side that closes first is the one that waits
}
