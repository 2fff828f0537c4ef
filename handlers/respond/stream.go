package respond

import (
	"bufio"
	"context"
	"io"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/views/ui"
)

// stallTimeout ends a download whose client has stopped reading.
const stallTimeout = time.Minute

// Stream sends a download, for as long as that takes. If it fails midway, the
// connection is cut, so that half a file never passes for a whole one.
func Stream(c *fiber.Ctx, file ui.Download) error {
	fileHeaders(c, file.Name, file.ContentType)
	if c.Method() == fiber.MethodHead {
		return nil
	}
	ctx, conn := context.WithoutCancel(c.UserContext()), c.Context().Conn()
	log := request.Log(c)
	c.Context().SetBodyStreamWriter(func(out *bufio.Writer) {
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("a download panicked", "error", cause)
				_ = conn.Close()
			}
		}()
		if err := file.Write(ctx, patientWriter{out, conn}); err != nil {
			log.Warn("a download was cut short", "error", err)
			_ = conn.Close()
		}
	})
	return nil
}

// patientWriter renews the server's write deadline, which is meant for whole replies.
type patientWriter struct {
	io.Writer
	conn net.Conn
}

func (w patientWriter) Write(content []byte) (int, error) {
	_ = w.conn.SetWriteDeadline(time.Now().Add(stallTimeout)) // on a dead connection the write fails too
	return w.Writer.Write(content)
}
