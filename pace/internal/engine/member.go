package engine

import (
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

const (
	// tripsAtOnce is how many bookings of one group may be on their way. They are spaced evenly, so
	// a call waits a fraction of a round trip for the next to leave, and one for its answer.
	tripsAtOnce = 4
	// lookahead is how long before its lane would admit a waiter its turn is asked for.
	lookahead = 100 * time.Millisecond
	// turnLife is how long a turn may go unused, before it would add to a burst.
	turnLife = time.Second
	// shortAbsence is how much of its share a process pays back when it rejoins.
	shortAbsence = 2 * rejoinInterval
	// A refund that no booking has taken along within flushDelay is sent by itself, if it is worth as long.
	flushDelay = 100 * time.Millisecond
)

// A member is a quota's part in a fleet.
type member struct {
	whole Accounts // the limits of the whole fleet
	// share is what the quota's own accounts are cut to, or 0 while the store keeps them.
	share    float64
	members  int
	refund   Amounts // not yet sent
	flushing bool
	// usedAlone is what it has taken since it left the fleet.
	usedAlone Amounts
}

// A booking is what a group has asked of the store, and got.
type booking struct {
	asked, trips int
	lastAsked    time.Time
	// granted turns may be used from grantedAt, and one more from nextAt if it is booked.
	granted           int
	grantedAt, nextAt time.Time
	booked            bool
	paid              Amounts // for all that are unused
}

// shared reports whether the store keeps the quota's accounts.
func (q *quota) shared() bool { return q.engine.fleet.joined() && q.member.whole.limited() }

// needsStore reports whether an attempt in l must wait for the store.
func (q *quota) needsStore(l *lane) bool {
	return q.shared() || q.engine.fleet.joined() && !l.hearsay.heard
}

// followFleet cuts the limits to this process's share while it is alone.
func (q *quota) followFleet(now time.Time) {
	f, m := q.engine.fleet, &q.member
	switch {
	case f == nil:
	case f.joined() && m.share != 0:
		// After a short absence the others have gone on taking the whole quota, so its use is owed.
		for d, used := range m.usedAlone {
			m.refund[d] = -min(used, q.given[d].Rate*shortAbsence.Seconds())
		}
		q.given, m.share, m.usedAlone = m.whole, 0, Amounts{}
	case !f.joined():
		share := f.share(now, m.members, q.pressure.on(now))
		for d, whole := range m.whole {
			b := &q.given[d]
			b.Rate, b.Size = whole.Rate*share, max(whole.Size*share, min(whole.Size, 1))
			if m.share == 0 && m.members > 1 {
				b.spent = b.Size // what the fleet had saved up is unknown
			}
		}
		m.share, m.refund = share, Amounts{}
	}
}

// givenWait returns how long the given limits are sure to keep an attempt of g waiting.
func (q *quota) givenWait(now time.Time, g *group, ahead, cost Amounts) time.Duration {
	if !q.shared() {
		return q.given.wait(ahead, cost)
	}
	if g.granted > 0 || !now.Before(g.nextAt) {
		return max(0, q.given.wait(ahead, cost)-q.engine.fleet.roundTrip)
	}
	drained := q.given
	for d := range drained {
		drained[d].spent = drained[d].Size
	}
	return g.nextAt.Sub(now) + drained.wait(ahead, Amounts{})
}

// turnWait returns how long the given limits keep the next waiter of g, and whether that is for
// want of quota. It asks the store for the turns that g will need once laneWait is over.
func (q *quota) turnWait(now time.Time, g *group, laneWait time.Duration) (wait time.Duration, lacksQuota bool) {
	switch {
	case !q.needsStore(g.lane):
		return q.given.wait(Amounts{}, g.next.cost), true
	case !q.shared():
		q.listen(now, g.lane)
		return never, false // for the lane's first news of holds
	}
	if g.booked && !now.Before(g.nextAt) {
		g.granted, g.grantedAt, g.booked = g.granted+1, g.nextAt, false
	}
	if g.granted > 0 && now.Sub(g.grantedAt) > turnLife {
		q.returnTurns(g)
	}
	switch {
	case now.Before(g.nextAt):
		wait, lacksQuota = g.nextAt.Sub(now), true
	case laneWait <= lookahead:
		wait = q.ask(now, g)
	default:
		wait = 0 // the lane's wait is longer, and the store is asked after it
	}
	if g.granted > 0 {
		return 0, false
	}
	return wait, lacksQuota
}

// ask books the turns that g lacks, and returns how long it is until it may ask again.
func (q *quota) ask(now time.Time, g *group) time.Duration {
	f := q.engine.fleet
	count := min(g.waiters.Len(), g.lane.capacity(now, lookahead+f.roundTrip)) - g.granted - g.asked
	if count <= 0 || g.trips == tripsAtOnce {
		return never
	}
	if wait := g.lastAsked.Add(f.roundTrip / tripsAtOnce).Sub(now); wait > 0 && g.trips > 0 {
		return wait
	}
	oldest := waiterAt(g.waiters.Front())
	booking := Booking{
		Count: count, Cost: g.cost.times(1 / float64(g.waiters.Len())), Low: g.low,
		Waited: max(0, now.Sub(oldest.arrived)-2*f.roundTrip-lookahead),
	}
	if g.trips == 0 { // a group books one turn ahead, so that the processes take turns
		booking.Patience = max(0, waiterAt(g.waiters.Back()).untilCutoff(now))
	}
	g.asked, g.trips, g.lastAsked = g.asked+count, g.trips+1, now
	q.book(g.lane, booking, func(now time.Time, v Verdict) {
		g.asked, g.trips = g.asked-count, g.trips-1
		q.receiveTurns(now, g, booking, v)
	})
	return never
}

func (q *quota) receiveTurns(now time.Time, g *group, booking Booking, v Verdict) {
	turns := v.Granted
	if v.Granted > 0 {
		g.granted, g.grantedAt = g.granted+v.Granted, now
	}
	if v.Booked {
		turns++
	}
	g.paid = g.paid.plus(booking.Cost.times(float64(turns)))
	if v.Wait > 0 && !g.booked {
		g.nextAt, g.booked = now.Add(v.Wait), v.Booked
	}
	if g.waiters.Len() == 0 {
		q.returnTurns(g)
		return
	}
	q.dispatch(now)
	if v.Wait > 0 && !v.Booked {
		q.review(now)
	}
}

// book makes a round trip without the lock, and then calls receive with it. If the store did not
// answer, the verdict is empty.
func (q *quota) book(l *lane, booking Booking, receive func(time.Time, Verdict)) {
	f, m := q.engine.fleet, &q.member
	booking.Limits, booking.Refund, booking.Lane = m.whole, m.refund, q.laneName(l)
	m.refund = Amounts{}
	go func() {
		sent := clock.Now()
		v, err := f.store.Book(q.id, booking)
		q.engine.mu.Lock()
		defer q.engine.mu.Unlock()
		now := clock.Now()
		f.heard(now, sent, err)
		if err == nil && m.whole.limited() {
			m.members, f.members = v.Members, v.Members
		}
		q.advance(now)
		held := l != nil && l.hear(now, v)
		receive(now, v)
		if held || err != nil {
			q.dispatch(now)
			q.review(now)
		}
		q.dispatch(now)
	}()
}

func (q *quota) laneName(l *lane) string {
	if l == nil || !q.ofAllModels {
		return ""
	}
	return l.id
}

func (q *quota) useTurn(w *waiter) {
	g := w.group
	turns := float64(g.granted)
	if g.booked {
		turns++
	}
	paid := g.paid.times(1 / turns)
	g.granted, g.paid = g.granted-1, g.paid.minus(paid)
	q.refundFleet(paid.minus(w.cost))
}

func (q *quota) returnTurns(g *group) {
	if g.paid != (Amounts{}) {
		q.refundFleet(g.paid)
	}
	g.granted, g.booked, g.paid = 0, false, Amounts{}
}

// refundFleet sends unused with the next booking, or soon by itself if others may be waiting for it.
func (q *quota) refundFleet(unused Amounts) {
	m := &q.member
	m.refund = m.refund.plus(unused)
	if m.flushing || !m.owesMuch() {
		return
	}
	m.flushing = true
	clock.AfterFunc(flushDelay, func() {
		q.engine.mu.Lock()
		defer q.engine.mu.Unlock()
		m.flushing = false
		if m.owesMuch() && q.engine.fleet.joined() {
			q.book(nil, Booking{}, func(time.Time, Verdict) {})
		}
	})
}

func (m *member) owesMuch() bool {
	for d, limit := range m.whole {
		if limit.Rate > 0 && max(m.refund[d], -m.refund[d]) > limit.Rate*flushDelay.Seconds() {
			return true
		}
	}
	return false
}
