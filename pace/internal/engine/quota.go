package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

// reviewStep is by how much a hold must grow before the whole queue is reviewed again.
const reviewStep = 50 * time.Millisecond

// A quota admits the attempts that count against the same limits. The waiter at the head of the
// queue keeps the only timer, so it needs no goroutine.
type quota struct {
	id    string
	users atomic.Int64 // waiting or in flight

	mu        sync.Mutex
	ledger    ledger
	queue     queue
	learner   learner
	estimator estimator
	release   release
	fleet     membership
	reviewed  time.Time // the end of the hold at the last review
}

// A ticket is an admitted attempt.
type ticket struct {
	mark
	admitted time.Time
	cost     Amounts
	spent    Amounts // the ledger's, with this attempt
	finished atomic.Bool
}

func newQuota(id string, given [Dimensions]Bucket, store Store) *quota {
	q := &quota{id: id, fleet: membership{store: store, limits: given}}
	copy(q.ledger.buckets[firstGiven:], given[:])
	return q
}

// lock takes the lock, brings the ledger up to date and returns the time.
func (q *quota) lock() time.Time {
	q.mu.Lock()
	now := clock.Now()
	q.ledger.advance(now)
	return now
}

func (q *quota) admit(w *waiter) (_ *ticket, err error) {
	now := q.lock()
	defer q.mu.Unlock()
	w.cost, w.wake = q.estimator.cost(w.Admission), make(chan struct{}, 1)
	ahead := q.queue.ahead(w)
	expected := max(q.ledger.wait(ahead, w.cost), time.Duration(ahead[requests])*q.fleet.turn)
	if err := w.refusal(expected, q.ledger.held()); err != nil {
		return nil, err
	}
	q.release.arrived(now, q.queue.len())
	q.queue.push(w)
	defer func() {
		if q.queue.remove(w); err != nil && w.booked != nil {
			q.fleet.refund = q.fleet.refund.plus(*w.booked)
		}
	}()
	var slept time.Duration // for a turn, and not behind another's round trip
	for {
		var wait time.Duration
		if q.queue.head() == w || w.booked != nil {
			cost := q.estimator.cost(w.Admission)
			if w.booked != nil {
				cost = *w.booked
			}
			switch wait = max(q.ledger.wait(Amounts{}, cost), q.release.wait(now), w.notBefore.Sub(now)); {
			case wait > 0:
				slept = wait
			case w.booked == nil && q.fleet.joined(now):
				now = q.book(w, cost, slept)
				continue
			default:
				q.ledger.take(cost)
				return q.issue(now, cost), nil
			}
			if err := w.refusal(wait, q.ledger.held()); err != nil {
				return nil, err
			}
		}
		q.mu.Unlock()
		w.sleep(wait)
		now = q.lock()
		if err := w.ctx.Err(); err != nil {
			return nil, err
		}
		if w.refused != nil {
			return nil, w.refused
		}
	}
}

// issue starts an attempt whose cost the ledger has taken.
func (q *quota) issue(now time.Time, cost Amounts) *ticket {
	q.release.admitted(now)
	mark, change := q.learner.admitted(now, q.ledger.buckets[learnedRate])
	q.ledger.apply(change)
	return &ticket{mark: mark, admitted: now, cost: cost, spent: q.ledger.spent}
}

func (q *quota) finish(t *ticket, o skyl.Outcome) {
	now := q.lock()
	defer q.mu.Unlock()
	change := q.learner.finished(now, t, o, q.ledger.buckets[learnedRate].Rate)
	change.Refund, change.Report = q.estimator.settle(t.cost, o), readReport(t, o)
	q.ledger.apply(change)
	if !change.HoldUntil.IsZero() {
		q.noteHold(now)
		q.release.callers++
		if q.learner.futile > 0 {
			q.release.probeGap = min(turnaround(now, t), maxHold(o))
		}
	}
	q.queue.wakeHead()
	q.share(now, change, o.RetryAfter > 0)
}

// noteHold plans the release from the ledger's hold, and refuses the waiters who cannot sit it out.
func (q *quota) noteHold(now time.Time) {
	q.release.hold(now, q.ledger.holdUntil, q.queue.len())
	if q.ledger.holdUntil.Sub(q.reviewed) < reviewStep {
		return
	}
	q.reviewed = q.ledger.holdUntil
	var ahead Amounts
	for w := range q.queue.all() {
		if w.refused == nil {
			w.refused = w.refusal(q.ledger.wait(ahead, w.cost), q.ledger.held())
		}
		if w.refused != nil {
			w.signal()
		} else {
			ahead = ahead.plus(w.cost)
		}
	}
}

// disposable reports whether the quota is unused and knows nothing that would delay anyone.
func (q *quota) disposable() bool {
	q.lock()
	defer q.mu.Unlock()
	for _, b := range q.ledger.buckets {
		if b.Level < b.Size {
			return false
		}
	}
	return q.users.Load() == 0 && q.ledger.held() == 0 && q.ledger.buckets[learnedRate].Rate == 0
}
