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

func newQuota(id string, given [Dimensions]Bucket) *quota {
	q := &quota{id: id, ledger: ledger{share: 1}}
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

func (q *quota) admit(w *waiter) (*ticket, error) {
	now := q.lock()
	defer q.mu.Unlock()
	w.cost, w.wake = q.estimator.cost(w.Admission), make(chan struct{}, 1)
	if err := w.refusal(q.ledger.wait(q.queue.ahead(w), w.cost), q.ledger.held()); err != nil {
		return nil, err
	}
	q.release.arrived(now, q.queue.len())
	q.queue.push(w)
	defer q.queue.remove(w)
	for {
		var wait time.Duration
		if q.queue.head() == w {
			cost := q.estimator.cost(w.Admission)
			if wait = max(q.ledger.wait(Amounts{}, cost), q.release.wait(now)); wait <= 0 {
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
	change := q.learner.finished(now, t, o, q.ledger.buckets[learnedRate].Rate, q.ledger.share)
	change.Refund, change.Report = q.estimator.settle(t.cost, o), readReport(t, o)
	q.ledger.apply(change)
	if !change.HoldUntil.IsZero() {
		q.noteHold(now)
		q.release.callers++
		if q.learner.closedFor > 0 {
			q.release.probeGap = min(turnaround(now, t), maxHold(o))
		}
	}
	q.queue.wakeHead()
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
