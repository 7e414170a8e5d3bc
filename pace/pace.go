// Package pace keeps the callers of one process within a provider's quota.
// Package redispace does the same across processes.
//
//	client := skyl.New(provider, skyl.WithPacer(pace.New(pace.Limits{RequestsPerMinute: 3000})))
//
// Whatever limits it is given, a pacer also learns: from rate-limit headers, and from 429s, after
// which it slows down and probes upward again. Until it meets a limit it delays nothing.
//
// One caller's wait hint holds back all on that quota, who are then released gradually. Waiters
// are served in order, but those with [skyl.PriorityLow] only when no other waits.
package pace

import (
	"context"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace/internal/engine"
)

// Limits describe a quota. A limit that is not positive is unknown.
//
// If any limit is set, all models that are not in Models share one quota. If none is, each
// provider and model has its own, which is learned.
type Limits struct {
	RequestsPerMinute int
	// TokensPerMinute counts input and output together.
	TokensPerMinute int
	// InputTokensPerMinute leaves out tokens read from a cache, as Anthropic does.
	InputTokensPerMinute  int
	OutputTokensPerMinute int
	// Burst is how much unused quota may be saved up and then spent at once: with time.Minute,
	// a whole minute's. The default is half a second, since providers may enforce a limit by the
	// second. A request larger than the burst waits until it is full, and later ones pay off the rest.
	Burst time.Duration
	// Models gives models a quota of their own, by exact id. An entry inherits nothing, and its
	// own Models is ignored.
	Models map[string]Limits
}

// A Pacer is a [skyl.Pacer] for one process. It is safe for concurrent use, runs no goroutine,
// and needs no closing. Its memory is bounded, whatever model names it sees. Make it with [New].
type Pacer struct {
	engine *engine.Engine
}

// New returns a pacer. Clients that share a quota should share it.
func New(limits Limits) *Pacer {
	return &Pacer{engine.New(limits, nil)}
}

// Admit waits until the attempt may start, and reserves an estimate of its tokens, which done
// settles with the real usage.
//
// It refuses at once if the wait would outlast ctx's deadline, or if the attempt has a fallback
// and the quota is held after a rejection. The error is then a [*skyl.Error] of kind
// [skyl.ErrRateLimit] whose RetryAfter is the expected wait.
func (p *Pacer) Admit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.Admit(ctx, a)
}

// TryAdmit is [Pacer.Admit] for a server that limits its own clients: it refuses rather than wait.
func (p *Pacer) TryAdmit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.TryAdmit(ctx, a)
}
