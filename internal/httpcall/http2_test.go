package httpcall

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

// A memoryConn is one end of a connection in memory. Like a socket, it does not wait for its reader.
type memoryConn struct {
	net.Conn
	outbox chan []byte
	closed chan struct{}
	once   sync.Once
	// mute loses all that is written, as a connection does that has died silently.
	mute atomic.Bool
}

func newMemoryConn(pipe net.Conn) *memoryConn {
	c := &memoryConn{Conn: pipe, outbox: make(chan []byte, 4096), closed: make(chan struct{})}
	go func() {
		for {
			select {
			case data := <-c.outbox:
				_, _ = pipe.Write(data) // the reader sees the failure
			case <-c.closed:
				return
			}
		}
	}()
	return c
}

func (c *memoryConn) Write(data []byte) (int, error) {
	if !c.mute.Load() {
		c.outbox <- bytes.Clone(data)
	}
	return len(data), nil
}

func (c *memoryConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// A network joins the default transport to one TLS server, in memory. It is the server's listener.
type network struct {
	certificate tls.Certificate
	arrivals    chan net.Conn
	closed      chan struct{}

	mu       sync.Mutex
	accepted []*memoryConn
}

// onNetwork runs test on a simulated clock.
func onNetwork(t *testing.T, test func(*testing.T, *network)) {
	source := httptest.NewTLSServer(nil)
	source.Close()
	synctest.Test(t, func(t *testing.T) {
		n := &network{certificate: source.TLS.Certificates[0], arrivals: make(chan net.Conn), closed: make(chan struct{})}
		defer func() {
			close(n.closed)
			for _, conn := range n.connections() {
				_ = conn.Close()
			}
			time.Sleep(time.Minute) // for both sides to notice
		}()
		test(t, n)
	})
}

func (n *network) connections() []*memoryConn {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.accepted
}

func (n *network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.arrivals:
		config := &tls.Config{Certificates: []tls.Certificate{n.certificate}, NextProtos: []string{"h2"}}
		return tls.Server(conn, config), nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) Close() error   { return nil }
func (n *network) Addr() net.Addr { return &net.TCPAddr{} }

func (n *network) serve(handler http.HandlerFunc) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(n) }()
}

func (n *network) newTransport() *http.Transport {
	transport := newTransport()
	transport.Proxy, transport.TLSClientConfig = nil, &tls.Config{RootCAs: x509.NewCertPool()}
	transport.TLSClientConfig.RootCAs.AddCert(n.certificate.Leaf)
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		accepted := newMemoryConn(far)
		n.mu.Lock()
		n.accepted = append(n.accepted, accepted)
		n.mu.Unlock()
		select {
		case n.arrivals <- accepted:
			return newMemoryConn(near), nil
		case <-n.closed:
			return nil, errors.Join(net.ErrClosed, accepted.Close())
		}
	}
	return transport
}

// A poster is a provider that posts the model's name as a path, and answers with the body.
type poster struct {
	skyl.Provider
	*Endpoint
}

func posterOn(transport http.RoundTripper) *poster {
	client := &http.Client{Transport: transport}
	return &poster{Endpoint: New(Config{Name: "p", BaseURL: "https://127.0.0.1", HTTPClient: client})}
}

func (p *poster) Name() string { return p.Endpoint.Name() }

func (p *poster) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	reply, err := p.Send(ctx, Request{Path: "/" + req.Model, Body: []byte("{}")})
	if err != nil {
		return nil, err
	}
	body, err := reply.ReadAll(ctx)
	return &skyl.Response{Message: skyl.AssistantText(string(body))}, err
}

func askFor(ctx context.Context, client *skyl.Client, model string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, err := client.Complete(ctx, &skyl.Request{Model: model, Messages: []skyl.Message{skyl.UserText("Hello.")}})
	return err
}

// answerAfterPath takes as long as its path says.
func answerAfterPath(w http.ResponseWriter, r *http.Request) {
	delay, _ := time.ParseDuration(r.URL.Path[1:])
	select {
	case <-time.After(delay):
		_, _ = io.WriteString(w, r.Proto)
	case <-r.Context().Done():
	}
}

func TestARetryAfterSilenceDialsAnew(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, deadline time.Duration
		mostLost          int64
	}{
		"a handler's settings": {timeout: 12 * time.Second, deadline: 30 * time.Second},
		"before any ping":      {timeout: 2 * time.Second, deadline: 5 * time.Second},
		// Only those are lost that were sent before the first had left.
		"with only a deadline": {deadline: 2 * time.Second, mostLost: 5},
	} {
		t.Run(name, func(t *testing.T) {
			onNetwork(t, func(t *testing.T, n *network) {
				n.serve(answerAfterPath)
				client := skyl.New(posterOn(newPool(n.newTransport)), skyl.WithMaxRetries(1), skyl.WithTimeout(c.timeout))
				if err := askFor(t.Context(), client, "0s", c.deadline); err != nil {
					t.Fatal(err)
				}
				n.connections()[0].mute.Store(true)
				var lost atomic.Int64
				var callers sync.WaitGroup
				for range 50 {
					callers.Go(func() {
						if askFor(t.Context(), client, "0s", c.deadline) != nil {
							lost.Add(1)
						}
					})
					time.Sleep(time.Second / 2)
				}
				callers.Wait()
				if dials := len(n.connections()); lost.Load() > c.mostLost || dials > 5 {
					t.Errorf("%d of 50 calls were lost, with %d dials", lost.Load(), dials)
				}
			})
		})
	}
}

func TestRenewingConnectionsSparesLongAnswersAndIsBounded(t *testing.T) {
	onNetwork(t, func(t *testing.T, n *network) {
		n.serve(answerAfterPath)
		client := skyl.New(posterOn(newPool(n.newTransport)), skyl.WithMaxRetries(0))
		long := make(chan error)
		go func() { long <- askFor(t.Context(), client, "1m", time.Hour) }()
		synctest.Wait()
		const hasty, waits = 100, 50 * time.Millisecond
		for range hasty {
			if err := askFor(t.Context(), client, "1m", waits); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
		}
		if err := <-long; err != nil {
			t.Error(err)
		}
		if dials := len(n.connections()); dials < 2 || dials > 2+int(hasty*waits/renewalGap) {
			t.Errorf("%d dials", dials)
		}
	})
}

// The types of the HTTP/2 frames that a test reads or writes.
const frameHeaders, frameReset, frameSettings, frameGoAway = 1, 3, 4, 7

func frame(kind byte, stream uint32, payload ...byte) []byte {
	head := binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, 0}, stream)
	return append(head, payload...)
}

// turnAway answers each request on conn with the frame from refusal, and counts it.
func turnAway(conn net.Conn, refusal func(stream uint32) []byte, requests *atomic.Int64) {
	const prefaceBytes, headBytes = 24, 9
	_, err := io.CopyN(io.Discard, conn, prefaceBytes)
	if err == nil {
		_, err = conn.Write(frame(frameSettings, 0))
	}
	for head := make([]byte, headBytes); err == nil; {
		if _, err = io.ReadFull(conn, head); err != nil {
			return
		}
		_, err = io.CopyN(io.Discard, conn, int64(binary.BigEndian.Uint32(head)>>8))
		if err == nil && head[3] == frameHeaders {
			requests.Add(1)
			_, err = conn.Write(refusal(binary.BigEndian.Uint32(head[5:])))
		}
	}
}

func TestARequestThatIsTurnedAwayIsSentOnceAnAttempt(t *testing.T) {
	const refusedStream = 7
	for name, refusal := range map[string]func(uint32) []byte{
		"GOAWAY with last stream 0": func(uint32) []byte { return frame(frameGoAway, 0, make([]byte, 8)...) },
		"REFUSED_STREAM":            func(id uint32) []byte { return frame(frameReset, id, 0, 0, 0, refusedStream) },
	} {
		for owner, transportOf := range map[string]func(*network) http.RoundTripper{
			"skyl's transport": func(n *network) http.RoundTripper { return newPool(n.newTransport) },
			"a user's":         func(n *network) http.RoundTripper { return n.newTransport() },
		} {
			t.Run(name+", "+owner, func(t *testing.T) {
				onNetwork(t, func(t *testing.T, n *network) {
					var requests atomic.Int64
					go func() {
						for conn, err := n.Accept(); err == nil; conn, err = n.Accept() {
							go turnAway(conn, refusal, &requests)
						}
					}()
					err := askFor(t.Context(), skyl.New(posterOn(transportOf(n))), "m", time.Minute)
					synctest.Wait()
					attempts := len(skyl.ErrorReport(err).Attempts)
					if !errors.Is(err, skyl.ErrConnection) || attempts != 4 || requests.Load() != 4 {
						t.Errorf("%d requests: %v", requests.Load(), err)
					}
				})
			})
		}
	}
}

func TestARedirectOverHTTP2IsNotTakenForARefusal(t *testing.T) {
	onNetwork(t, func(t *testing.T, n *network) {
		n.serve(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/old" {
				http.Redirect(w, r, "/new", http.StatusTemporaryRedirect)
				return
			}
			_, _ = io.WriteString(w, r.Proto)
		})
		if got, err := post(t, posterOn(newPool(n.newTransport)).Endpoint, "/old"); err != nil || got != "HTTP/2.0" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
