package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
)

// A memoryTransport runs a handler for each request, whatever its host. It waits only on channels,
// which testing/synctest sees as blocked.
type memoryTransport struct {
	handler http.Handler
	running sync.WaitGroup

	mu   sync.Mutex
	open map[*memoryExchange]struct{} // nil once closed
}

func newMemoryTransport(handler http.Handler) *memoryTransport {
	return &memoryTransport{handler: handler, open: map[*memoryExchange]struct{}{}}
}

func (t *memoryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	x := &memoryExchange{client: req.Context(), cancel: cancel, header: http.Header{}, changed: make(chan struct{}, 1)}
	inbound := req.WithContext(ctx)
	if inbound.Body == nil {
		inbound.Body = http.NoBody
	}
	if err := t.start(x, inbound); err != nil {
		cancel()
		inbound.Body.Close()
		return nil, err
	}
	if err := x.await(func() bool { return x.flushed }); err != nil {
		return nil, err
	}
	return &http.Response{
		Status: strconv.Itoa(x.status) + " " + http.StatusText(x.status), StatusCode: x.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: x.header, ContentLength: x.length, Body: x, Request: req,
	}, nil
}

func (t *memoryTransport) start(x *memoryExchange, inbound *http.Request) error {
	if err := x.client.Err(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		return &net.OpError{Op: "dial", Net: "memory", Err: errors.New("connection refused: the sandbox is closed")}
	}
	t.open[x] = struct{}{}
	t.running.Go(func() {
		defer func() {
			t.mu.Lock()
			delete(t.open, x)
			t.mu.Unlock()
			inbound.Body.Close()
			cause := recover()
			if cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // a panic's value, not a chain
				panic(cause)
			}
			x.finish(cause != nil)
		}()
		t.handler.ServeHTTP(x, inbound)
	})
	return nil
}

func (t *memoryTransport) close() {
	t.mu.Lock()
	for x := range t.open {
		x.cancel()
	}
	t.open = nil
	t.mu.Unlock()
	t.running.Wait()
}

// A memoryExchange is the handler's ResponseWriter and the client's Body.
type memoryExchange struct {
	client  context.Context
	cancel  context.CancelFunc // the handler's context
	changed chan struct{}

	// The handler sets these before it flushes.
	header http.Header
	status int
	length int64

	mu      sync.Mutex
	unread  bytes.Buffer
	written int64
	flushed bool
	end     error // what follows the last byte
}

func (x *memoryExchange) Header() http.Header { return x.header }

func (x *memoryExchange) WriteHeader(status int) {
	if x.status != 0 {
		return
	}
	x.status, x.length = status, -1
	if text := x.header.Get("Content-Length"); text != "" {
		x.length, _ = strconv.ParseInt(text, 10, 64)
	}
}

func (x *memoryExchange) Write(p []byte) (int, error) {
	x.WriteHeader(http.StatusOK)
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.end != nil {
		return 0, io.ErrClosedPipe
	}
	x.written += int64(len(p))
	return x.unread.Write(p)
}

func (x *memoryExchange) Flush() {
	x.WriteHeader(http.StatusOK)
	x.update(func() { x.flushed = true })
}

func (x *memoryExchange) finish(aborted bool) {
	x.WriteHeader(http.StatusOK)
	x.update(func() {
		x.flushed = x.flushed || !aborted
		switch {
		case x.end != nil:
		case aborted || x.written < x.length:
			x.end = io.ErrUnexpectedEOF
		default:
			x.end = io.EOF
		}
	})
	x.cancel()
}

func (x *memoryExchange) update(change func()) {
	x.mu.Lock()
	change()
	x.mu.Unlock()
	select {
	case x.changed <- struct{}{}:
	default:
	}
}

// await returns nil once ready, which runs under the lock, reports true.
func (x *memoryExchange) await(ready func() bool) error {
	for {
		if err := x.client.Err(); err != nil {
			return err
		}
		x.mu.Lock()
		ok, end := ready(), x.end
		x.mu.Unlock()
		if ok {
			return nil
		}
		if end != nil {
			if err := x.client.Err(); err != nil { // it is why the handler ended
				return err
			}
			return end
		}
		select {
		case <-x.changed:
		case <-x.client.Done():
		}
	}
}

func (x *memoryExchange) Read(p []byte) (n int, err error) {
	err = x.await(func() bool {
		n, _ = x.unread.Read(p)
		return n > 0 || len(p) == 0
	})
	return n, err
}

func (x *memoryExchange) Close() error {
	x.update(func() { x.unread, x.end = bytes.Buffer{}, http.ErrBodyReadAfterClose })
	x.cancel()
	return nil
}
