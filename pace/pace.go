// Package pace keeps the callers of one process within a provider's quota.
// Package redispace does the same across processes.
//
//	client := skyl.New(provider, skyl.WithPacer(pace.New(pace.Limits{RequestsPerMinute: 3000})))
//
// Whatever limits it is given, a pacer also learns: from rate-limit headers, from wait hints, and
// from 429s. Until it meets a limit it delays nothing. What it learns may be wrong, so whatever holds
// callers back is checked by letting one through now and then, and dropped if that one is answered.
//
// Waiters are served oldest first while all can be served in time, and otherwise in spells of
// newest first. Those with [skyl.PriorityLow] go only when no other waits.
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
// provider and model has its own. What is learned is always kept for one model, and each
// [skyl.Request.Scope] has the limits to itself.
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
	// Under the default, those of up to a quarter of its size do not wait for that, and once waiting
	// costs calls, a pacer of one process saves up as much as the provider's headers show room for.
	Burst time.Duration
	// Models gives models a quota of their own, by exact id. An entry inherits nothing, and its
	// own Models is ignored.
	Models map[string]Limits
}

// A Pacer is a [skyl.Pacer] for one process. It is safe for concurrent use, runs no goroutine,
// and needs no closing. Its memory is bounded, whatever models and scopes it sees.
// Make it with [New].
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
// It refuses if the wait would leave no time for an answer before ctx's deadline, or outlast
// a.MaxWait. It also refuses an attempt that has a fallback, during a wait hint or once callers are
// giving up, a hedge that cannot go now, and one whose a.RivalWait is shorter.
// The error is a [*skyl.Error] of kind [skyl.ErrRateLimit] whose RetryAfter is the expected wait.
func (p *Pacer) Admit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.Admit(ctx, a)
}

// TryAdmit is [Pacer.Admit] for a server that limits its own clients: it refuses rather than wait.
func (p *Pacer) TryAdmit(ctx context.Context, a skyl.Admission) (done func(skyl.Outcome), err error) {
	return p.engine.TryAdmit(ctx, a)
}
