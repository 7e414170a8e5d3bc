package engine

import (
	"container/list"
	"context"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

// A waiter is one call of Admit. Its quota's lock guards the fields after impatient.
type waiter struct {
	skyl.Admission
	ctx       context.Context
	impatient bool

	cost    Amounts // as estimated when it joined the queue
	place   *list.Element
	wake    chan struct{}
	refused error

	// What the fleet's store said: not before then, and whether the turn is booked.
	notBefore time.Time
	booked    *Amounts
}

func (w *waiter) lane() int {
	if w.Priority < skyl.PriorityNormal {
		return 1
	}
	return 0
}

// patience is the longest that the waiter could wait.
func (w *waiter) patience() time.Duration {
	left, limited := clock.Remaining(w.ctx)
	switch {
	case w.impatient:
		return 0
	case limited:
		return left
	}
	return math.MaxInt64
}

// refusal returns the error for a waiter who will not sit out wait, or nil. held is the part of
// the wait that follows from a rejection.
func (w *waiter) refusal(wait, held time.Duration) error {
	var why string
	switch {
	case wait <= 0:
		return nil
	case w.impatient:
		why = "the limit is reached"
	case w.HasFallback && held > 0:
		why = "the provider is refusing calls"
	case wait >= w.patience():
		why = "no turn before the deadline"
	default:
		return nil
	}
	return &skyl.Error{
		Provider: w.Provider, Kind: skyl.ErrRateLimit, RetryAfter: wait,
		Message: fmt.Sprintf("not sent: %s, and the pacer expects a wait of %v", why, max(wait.Round(time.Millisecond), time.Millisecond)),
	}
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// sleep returns after d if that is positive, on a signal, or when the context ends.
func (w *waiter) sleep(d time.Duration) {
	var due <-chan time.Time
	if d > 0 {
		var stop func() bool
		due, stop = clock.After(d)
		defer stop()
	}
	select {
	case <-due:
	case <-w.wake:
	case <-w.ctx.Done():
	}
}

// A queue has a lane for normal waiters and one behind it for those of low priority.
type queue struct {
	lanes [2]list.List
	costs [2]Amounts
}

func (q *queue) len() int { return q.lanes[0].Len() + q.lanes[1].Len() }

// ahead returns the cost of those who would be served before a newcomer.
func (q *queue) ahead(w *waiter) Amounts {
	if w.lane() == 0 {
		return q.costs[0]
	}
	return q.costs[0].plus(q.costs[1])
}

func (q *queue) push(w *waiter) {
	w.place = q.lanes[w.lane()].PushBack(w)
	q.costs[w.lane()] = q.costs[w.lane()].plus(w.cost)
}

func (q *queue) remove(w *waiter) {
	lane := w.lane()
	q.lanes[lane].Remove(w.place)
	q.costs[lane] = q.costs[lane].minus(w.cost)
	if q.lanes[lane].Len() == 0 {
		q.costs[lane] = Amounts{} // drops rounding error
	}
	q.wakeHead()
}

func (q *queue) head() *waiter {
	for w := range q.all() {
		return w
	}
	return nil
}

func (q *queue) wakeHead() {
	if w := q.head(); w != nil {
		w.signal()
	}
}

func (q *queue) all() iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		for lane := range q.lanes {
			for e := q.lanes[lane].Front(); e != nil; e = e.Next() {
				if !yield(e.Value.(*waiter)) {
					return
				}
			}
		}
	}
}
