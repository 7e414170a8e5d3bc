// Package health keeps the evidence on which a client skips a target.
//
// Evidence has a scope. Server errors and silence are held against one model of one deployment.
// A refused key or a spent quota is held against one tenant's use of that model.
package health

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/latency"
	"github.com/skyl-go/skyl/internal/lru"
)

// Callers may choose the names of models and tenants, so what is kept for them is bounded.
const maxTargets, maxTenants = 1024, 16384

// A Subject is what a call asks of one target.
type Subject struct {
	// Deployment is any comparable value that stands for one address with one credential.
	Deployment   any
	Model, Scope string
	// Provider is the deployment's name, and InputTokens the size of the prompt if that is known.
	Provider    string
	InputTokens int
	// Streamed answers are timed to their first content, and so apart from whole ones.
	Streamed bool
}

// A Standing is what is known of a [Subject].
type Standing struct {
	Skipped bool
	// ProbeDue says that one call should try the skipped target.
	ProbeDue bool
	// Silent says that attempts have gone unanswered for too long since the last answer.
	Silent bool
	// Hanging says that the target is skipped, and silent.
	Hanging bool
	// Stuck says that it has outlasted a caller's patience, and that another is waiting on it now.
	Stuck bool
	// Latency is the time to an answer.
	Latency latency.Estimate
	// LateAfter is a wait that few attempts of this kind and size have, or 0 if that is unknown.
	LateAfter time.Duration
	// Strained says that the target has asked for a wait which is not over, or has lately refused a
	// call. A hedge would take the place of another's only attempt.
	Strained bool
	// Patience is how long the callers who lately left it had waited, or 0.
	Patience time.Duration
}

// A Table is the health of the targets of one client, and of those made from it. It is safe for
// concurrent use.
type Table struct {
	seed maphash.Seed

	mu      sync.Mutex // also guards every record and claim
	targets *lru.Map[targetKey, *record]
	// tenants has a breaker only for a scope that has been denied. blank stands in for any other.
	tenants *lru.Map[tenantKey, *breaker]
	blank   breaker
}

// Names are hashed, since they may be of any length.
type (
	targetKey struct {
		deployment any
		model      uint64
	}
	tenantKey struct {
		targetKey
		scope uint64
	}
)

// NewTable returns a table that knows nothing.
func NewTable() *Table {
	return &Table{
		seed:    maphash.MakeSeed(),
		targets: lru.New[targetKey](maxTargets, (*record).worth),
		tenants: lru.New[tenantKey](maxTenants, func(b *breaker) lru.Worth {
			if b.open || b.hold.active(clock.Now()) {
				return lru.Learned
			}
			return lru.Blank
		}),
	}
}

func (t *Table) keyOf(s Subject) tenantKey {
	return tenantKey{targetKey{s.Deployment, maphash.String(t.seed, s.Model)}, maphash.String(t.seed, s.Scope)}
}

// Standing returns what is known of s.
func (t *Table) Standing(s Subject) Standing {
	key := t.keyOf(s)
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.targets.Get(key.targetKey)
	if r == nil {
		return Standing{}
	}
	now := clock.Now()
	standing := r.standing(now, s.Streamed)
	admits := r.admits(now)
	own := t.tenantOf(key)
	standing.LateAfter = r.lateAfter(now, s.Streamed, sizeClassOf(s.InputTokens))
	standing.Strained = r.hold.active(now) || own.hold.active(now) || r.denials.share > errorWeight/2
	if own.open {
		standing.Skipped = true
		admits = admits && own.admits(now)
	}
	standing.ProbeDue = standing.Skipped && admits
	return standing
}
