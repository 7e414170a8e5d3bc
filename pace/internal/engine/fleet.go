package engine

import (
	"math/rand/v2"
	"time"
)

// A Store keeps the accounts that a fleet shares: the given limits, the provider's wait hint, and
// whether a normal call is waiting. All else is learned by each process for itself.
type Store interface {
	// Book makes one round trip. It returns in bounded time, and an error if it did not get through.
	Book(quota string, booking Booking) (Verdict, error)
	// Hold passes a provider's wait hint on. It returns in bounded time.
	Hold(quota string, d time.Duration) error
}

// A Booking asks for the turn of one attempt.
type Booking struct {
	Limits [Dimensions]Bucket
	Cost   Amounts
	// Refund settles earlier attempts.
	Refund Amounts
	Low    bool
	// Patience is the longest wait worth booking.
	Patience time.Duration
	// Waited is how long the attempt has queued in its own process.
	Waited time.Duration
}

// A Verdict answers a [Booking].
type Verdict struct {
	// Wait is until the booked turn, or until it is worth asking again.
	Wait   time.Duration
	Booked bool
	// Held says that Wait is a provider's hint.
	Held bool
	// Members counts the processes that have asked lately.
	Members int
}

// rejoinInterval is how long a process goes alone before it tries the store again.
const rejoinInterval = time.Second

// A membership is a quota's part in a fleet. The quota's lock guards it.
type membership struct {
	store   Store // nil for one process
	limits  [Dimensions]Bucket
	members int
	refund  Amounts // not yet sent
	// turn is the recent time between this process's turns, when the fleet made it wait.
	turn       time.Duration
	aloneUntil time.Time
	sharedHold time.Time
}

func (m *membership) joined(now time.Time) bool { return m.store != nil && !now.Before(m.aloneUntil) }

// book asks the store for w's turn. It releases the lock meanwhile.
func (q *quota) book(w *waiter, cost Amounts, waited time.Duration) time.Time {
	m := &q.fleet
	booking := Booking{Limits: m.limits, Cost: cost, Refund: m.refund, Low: w.lane() > 0, Patience: w.patience(), Waited: waited}
	m.refund = Amounts{}
	q.mu.Unlock()
	verdict, err := m.store.Book(q.id, booking)
	now := q.lock()
	if err != nil {
		q.goAlone(now)
		return now
	}
	if !m.aloneUntil.IsZero() {
		m.aloneUntil = time.Time{}
		q.ledger.setGiven(m.limits, 1)
	}
	m.members, w.notBefore = verdict.Members, now.Add(verdict.Wait)
	switch {
	case verdict.Booked:
		w.booked, m.turn = &cost, m.turn+(verdict.Wait-m.turn)/4
	case verdict.Held:
		// Each process starts at a moment of its own, or the fleet would return in step.
		m.sharedHold = w.notBefore
		q.ledger.apply(Change{HoldUntil: w.notBefore.Add(rand.N(verdict.Wait/5 + 1))})
		q.noteHold(now)
	}
	return now
}

// goAlone cuts the limits to this process's share. What the fleet had saved up is unknown, so it starts with none.
func (q *quota) goAlone(now time.Time) {
	m := &q.fleet
	if m.aloneUntil.IsZero() && m.members > 1 {
		q.ledger.setGiven(m.limits, 1/float64(m.members))
		for d := range m.limits {
			b := &q.ledger.buckets[firstGiven+d]
			b.Level = min(b.Level, 0)
		}
	}
	m.aloneUntil, m.refund, m.turn = now.Add(rejoinInterval), Amounts{}, 0
}

// share tells the fleet what an attempt taught. A hint goes at once, with the lock released, and a
// refund with the next booking.
func (q *quota) share(now time.Time, change Change, hinted bool) {
	m := &q.fleet
	if !m.joined(now) {
		return
	}
	m.refund = m.refund.plus(change.Refund)
	if !hinted || change.HoldUntil.Sub(m.sharedHold) < reviewStep || change.HoldUntil.IsZero() {
		return
	}
	m.sharedHold = change.HoldUntil
	q.mu.Unlock()
	err := m.store.Hold(q.id, change.HoldUntil.Sub(now))
	if now = q.lock(); err != nil {
		q.goAlone(now)
	}
}
