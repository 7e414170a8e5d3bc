package httpcall

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl/internal/liveness"
)

// renewalGap bounds how often a host's connections are given up.
const renewalGap = time.Second

// pools has a *pool for each scheme and host of an endpoint. Providers that are made for a single
// call thus still reuse connections.
var pools sync.Map

// A pool is the connections to one host, for endpoints with no HTTP client of their own.
//
// HTTP/2 sends every request down one connection. If that dies silently, each retry would follow the
// first attempt until a ping gives up. So after a request that ends in silence, later ones get new
// connections. The old ones are left to finish what they carry, since its answers may only be long.
type pool struct {
	current      atomic.Pointer[generation]
	newTransport func() *http.Transport
}

func newPool(newTransport func() *http.Transport) *pool {
	p := &pool{newTransport: newTransport}
	p.current.Store(&generation{transport: newTransport()})
	return p
}

// A generation is the connections made between two renewals.
type generation struct {
	transport *http.Transport
	since     time.Time // zero for the first
	responses atomic.Int64
	// oneAtATime says that the host speaks HTTP/1, where a request that is given up closes its connection.
	oneAtATime atomic.Bool
}

func poolFor(origin string) *pool {
	found, ok := pools.Load(origin)
	if !ok {
		found, _ = pools.LoadOrStore(origin, newPool(newTransport))
	}
	return found.(*pool)
}

// newTransport keeps a fleet's worth of idle connections. net/http's default of 2 a host would
// have concurrent HTTP/1.1 callers redial on nearly every call.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 4096,
		IdleConnTimeout:     90 * time.Second,
		// Pings end the requests that wait on a dead connection with no timeout.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
	}
}

func (p *pool) RoundTrip(req *http.Request) (*http.Response, error) {
	g := p.current.Load()
	responses := g.responses.Load()
	resp, err := g.transport.RoundTrip(req)
	if err == nil {
		g.responses.Add(1)
		g.oneAtATime.Store(resp.ProtoMajor < 2)
		return resp, nil
	}
	ctx := req.Context()
	cause := context.Cause(ctx)
	timedOut := errors.Is(cause, liveness.ErrAttemptTimeout) || errors.Is(cause, liveness.ErrStreamIdle)
	if timedOut || ctx.Err() != nil && g.responses.Load() == responses {
		p.renew(g)
	}
	return nil, err
}

func (p *pool) renew(old *generation) {
	if old.oneAtATime.Load() || time.Since(old.since) < renewalGap {
		return
	}
	if p.current.CompareAndSwap(old, &generation{transport: p.newTransport(), since: time.Now()}) {
		old.transport.CloseIdleConnections()
	}
}
