package health

import (
	"time"

	"github.com/skyl-go/skyl/internal/latency"
	"github.com/skyl-go/skyl/internal/lru"
)

const (
	// leastOverdue keeps a quick target from being skipped for a pause of a second or two.
	leastOverdue = 3 * time.Second
	// leastWait is how long a caller must have waited for its leaving to count, with no answers on record.
	leastWait = time.Second
	// An attempt that has ended unanswered weighs as much as this many that are only overdue.
	unansweredWeight = 2
	// stuckAfter is a wait that shows a hang as well as a caller's leaving does.
	stuckAfter = 30 * time.Second
	// patienceLife is how long a caller's leaving says when others will.
	patienceLife = 10 * time.Minute
	// mostInspected bounds the work of one look at the attempts that wait.
	mostInspected = 32
)

// A record is the health of one model of one deployment.
type record struct {
	breaker
	provider, model string

	claims   int
	inFlight int

	whole, firstContent latency.Estimate
	punctuality         punctuality
	errors, denials     errorTally

	// lastAnswered is the start of the latest attempt that was answered. The target was alive after
	// every earlier attempt began, so their silence says that their answers are long, and no more.
	lastAnswered time.Time
	// waiting has the attempts in flight that began later, the oldest first.
	waiting claimList
	// unanswered counts those that began later, and ended without an answer.
	unanswered int
	gaveUp     bool // one of them outlasted its caller or its timeout

	patience     time.Duration
	patienceSeen time.Time
}

func (r *record) worth() lru.Worth {
	switch {
	case r.claims > 0:
		return lru.InUse
	case r.open || r.whole.Known() || r.firstContent.Known():
		return lru.Learned
	}
	return lru.Blank
}

func (r *record) latency(streamed bool) *latency.Estimate {
	if streamed {
		return &r.firstContent
	}
	return &r.whole
}

// standing also skips the target if it finds it hanging: silence brings no event to do that.
func (r *record) standing(now time.Time, streamed bool) Standing {
	silence := r.weighSilence(now)
	s := Standing{
		Skipped: r.open,
		Silent:  silence > 0 || r.manyAreSlow(now),
		Hanging: r.open && silence > 0,
		Latency: *r.latency(streamed),
	}
	if oldest := r.waiting.first; s.Hanging && oldest != nil {
		s.Stuck = r.gaveUp || now.Sub(oldest.started) >= stuckAfter
	}
	if now.Sub(r.patienceSeen) < patienceLife {
		s.Patience = r.patience
	}
	return s
}

// weighSilence returns the evidence that the target hangs, and skips it if that is enough.
func (r *record) weighSilence(now time.Time) int {
	weight := r.unanswered * unansweredWeight
	c := r.waiting.first
	for inspected := 0; c != nil && inspected < mostInspected && weight < margin; inspected++ {
		waited := now.Sub(c.started)
		if waited < leastOverdue {
			break
		}
		if r.overdue(c, waited) {
			weight++
		}
		c = c.next
	}
	if weight >= margin && !r.open {
		r.trip(now, Hanging)
	}
	return weight
}

// manyAreSlow reports whether more attempts have outlasted the usual answer, with none answered,
// than chance would bring. That shows a hang sooner than one overdue attempt does.
func (r *record) manyAreSlow(now time.Time) bool {
	const many = 8
	c := r.waiting.first
	for range many {
		if c == nil {
			return false
		}
		if usual := r.latency(c.streamed); !usual.Known() || now.Sub(c.started) < max(usual.Usual()*5/4, leastWait) {
			return false
		}
		c = c.next
	}
	return true
}

func (r *record) overdue(c *Claim, waited time.Duration) bool {
	if usual := r.latency(c.streamed); usual.Known() {
		return waited >= 2*usual.Late()
	}
	// With no answers on record, only the caller's deadline says what is long.
	return c.limit > 0 && waited >= c.limit/2
}

// showedLife clears the suspicion of every attempt that began no later than c.
func (r *record) showedLife(now time.Time, c *Claim) {
	if c.started.Before(r.lastAnswered) {
		return
	}
	r.lastAnswered, r.unanswered, r.gaveUp = c.started, 0, false
	for r.waiting.first != nil && !r.waiting.first.started.After(c.started) {
		r.waiting.remove(r.waiting.first)
	}
	if r.cause == Hanging && r.weighSilence(now) < margin {
		r.answered(now)
	}
}

// answered restores the target, which may only have been lucky, and so keeps some of its lateness.
func (r *record) answered(now time.Time) {
	if r.open {
		r.punctuality.excess = min(r.punctuality.excess, slowMargin/2)
	}
	r.breaker.answered(now)
}

// fairWait is how long an attempt must have waited, for its ending in silence to be evidence.
func (r *record) fairWait(streamed bool) time.Duration {
	if usual := r.latency(streamed); usual.Known() {
		return usual.Slow()
	}
	return leastWait
}

// notePatience keeps the shortest wait of the last minute or so.
func (r *record) notePatience(now time.Time, waited time.Duration) {
	if waited < r.patience || now.Sub(r.patienceSeen) > time.Minute {
		r.patience, r.patienceSeen = waited, now
	}
}
