package handlers

import (
	"net"
	"time"

	"shorthop/internal/platform"
)

// spareFiles are kept from connections, for the spool and the database.
const spareFiles = 128

func connectionLimit() int {
	return int(min(maxConnections, max(fileLimit(), 2*spareFiles)-spareFiles))
}

// patientListener waits out a shortage of files or memory, which would else end the server.
type patientListener struct{ net.Listener }

func (l patientListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if !platform.IsShortage(err) {
			return conn, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
