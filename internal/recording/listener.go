package recording

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"time"

	"golang.org/x/net/netutil"
)

// maxConnections keeps a sandbox from using up this process's descriptors. More of them wait.
const maxConnections = 256

// eitherListener takes both HTTP and HTTPS on one port, and tells them by their first byte.
type eitherListener struct {
	net.Listener
	config *tls.Config
	conns  chan net.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func listenForEither(l net.Listener, config *tls.Config) net.Listener {
	e := &eitherListener{Listener: netutil.LimitListener(l, maxConnections), config: config, conns: make(chan net.Conn)}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	go func() {
		for e.ctx.Err() == nil {
			if conn, err := e.Listener.Accept(); err == nil {
				go e.sort(conn)
			} else {
				time.Sleep(10 * time.Millisecond) // closed, or short of descriptors for now
			}
		}
	}()
	return e
}

func (e *eitherListener) sort(raw net.Conn) {
	const tlsHandshake = 0x16
	defer context.AfterFunc(e.ctx, func() { _ = raw.Close() })()
	peeked := peekedConn{raw, bufio.NewReader(raw)}
	var conn net.Conn = peeked
	if first, err := peeked.r.Peek(1); err == nil && first[0] == tlsHandshake {
		conn = tls.Server(conn, e.config)
	}
	select {
	case e.conns <- conn:
	case <-e.ctx.Done():
		_ = raw.Close()
	}
}

func (e *eitherListener) Accept() (net.Conn, error) {
	select {
	case conn := <-e.conns:
		return conn, nil
	case <-e.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (e *eitherListener) Close() error {
	e.cancel()
	return e.Listener.Close()
}

type peekedConn struct {
	net.Conn
	r *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.r.Read(p) }
