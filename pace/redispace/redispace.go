// Package redispace keeps a fleet of processes within one quota, through Redis or Valkey.
//
// It is package pace with three things shared: the given limits, a provider's wait hint, and
// priority. Within given limits a call waits about one round trip, however many are waiting. With
// none, only a model's first call does. If Redis is down or slow, each process carries on alone at an
// equal share of the limits, and tries again each second: no call fails because of Redis.
package redispace

import (
	"context"
	"math/rand/v2"
	"net/url"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/pace/internal/engine"
)

// DefaultTimeout is how long an admission waits for Redis before the process goes on alone.
const DefaultTimeout = 250 * time.Millisecond

// A Pacer is a [skyl.Pacer] for a fleet. It is safe for concurrent use and needs no closing.
// Make it with [New].
type Pacer struct{ engine *engine.Engine }

// New returns a pacer of the named quota. Every process that uses the name should give the same
// limits. The name is stored in Redis, so it must not be a secret. New makes no request, and
// panics if client is nil or name is empty.
func New(client redis.Scripter, name string, limits pace.Limits, opts ...Option) *Pacer {
	if client == nil || name == "" {
		panic("redispace: a pacer needs a client and a name")
	}
	s := &store{client: client, name: url.QueryEscape(name), member: strconv.FormatUint(rand.Uint64(), 36), timeout: DefaultTimeout}
	for _, opt := range opts {
		opt(s)
	}
	return &Pacer{engine.New(limits, engine.NewFleet(s, s.fleetSize))}
}

// An Option configures [New].
type Option func(*store)

// WithTimeout replaces [DefaultTimeout]. It is ignored when d is not positive.
func WithTimeout(d time.Duration) Option {
	return func(s *store) {
		if d > 0 {
			s.timeout = d
		}
	}
}

// WithFleetSize says how many processes share the quota, for one that starts while Redis is down and
// so cannot ask. Without it such a process takes a twentieth of the limits, and doubles that each time
// it has turned calls away for 30 s with no 429. It is ignored when n is not positive.
func WithFleetSize(n int) Option { return func(s *store) { s.fleetSize = max(n, 0) } }

// WithStatusHook calls hook with the cause when the process starts to go alone, and with nil when it rejoins.
func WithStatusHook(hook func(error)) Option { return func(s *store) { s.hook = hook } }

// Admit is [pace.Pacer.Admit] across the fleet.
func (p *Pacer) Admit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.Admit(ctx, a)
}

// TryAdmit is [pace.Pacer.TryAdmit] across the fleet.
func (p *Pacer) TryAdmit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.TryAdmit(ctx, a)
}
