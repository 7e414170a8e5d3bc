package health

import (
	"strings"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A Cause is why a target is skipped.
type Cause int

// The causes.
const (
	NoCause Cause = iota
	Failing
	Hanging
	Slow
	Refusing
)

const (
	// errorWeight is one attempt's part in the recent share of errors.
	errorWeight = 1.0 / 50
	// maxNameBytes bounds what is kept of a model's name, which a caller may have chosen.
	maxNameBytes = 256
)

// A Status describes one model of one deployment, as a call with no scope finds it.
type Status struct {
	Deployment      any
	Provider, Model string
	Cause           Cause
	// Since is when the cause began or ended, or else when the target was first called.
	Since               time.Time
	ErrorShare          float64
	Whole, FirstContent time.Duration
	HeldUntil           time.Time
}

func newRecord(s Subject) *record {
	model := strings.Clone(s.Model[:min(len(s.Model), maxNameBytes)])
	return &record{provider: s.Provider, model: model, breaker: breaker{since: clock.Now()}}
}

// An errorTally is a moving share, which is a plain one while attempts are few.
type errorTally struct{ attempts, share float64 }

func (e *errorTally) add(failed bool) {
	e.attempts++
	weight := max(1/e.attempts, errorWeight)
	if e.share *= 1 - weight; failed {
		e.share += weight
	}
}

// broke turns an attempt that was counted as answered into a failure.
func (e *errorTally) broke() { e.share = min(e.share+max(1/e.attempts, errorWeight), 1) }

// Statuses returns one for each target that the table knows, in no fixed order.
func (t *Table) Statuses() (all []Status) {
	unscoped := t.keyOf(Subject{}).scope
	t.mu.Lock()
	defer t.mu.Unlock()
	now := clock.Now()
	for key, r := range t.targets.All() {
		r.weighSilence(now)
		own := t.tenantOf(tenantKey{key, unscoped})
		deciding := &r.breaker
		if !r.open && (own.open || own.since.After(r.since)) {
			deciding = own
		}
		all = append(all, Status{
			Deployment: key.deployment, Provider: r.provider, Model: r.model,
			Cause: deciding.cause, Since: deciding.since, ErrorShare: r.errors.share,
			Whole: r.whole.Usual(), FirstContent: r.firstContent.Usual(),
			HeldUntil: later(r.hold.endAfter(now), own.hold.endAfter(now)),
		})
	}
	return all
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
