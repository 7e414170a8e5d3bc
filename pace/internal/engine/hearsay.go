package engine

import (
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// listenInterval is how often a busy lane with no limits asks for the fleet's holds.
const listenInterval = 250 * time.Millisecond

// hearsay is what a lane knows of the fleet's holds.
type hearsay struct {
	heard, asking bool
	askedAt       time.Time
	holdID        int64
	// shared is the end of the hold that the fleet knows of, and refuted says that a scout has ended it.
	shared  time.Time
	refuted bool
}

// listen asks the store, without keeping a call waiting, what no booking will tell: the holds of a
// lane with no limits, or whether the store is back.
func (q *quota) listen(now time.Time, l *lane) {
	f, h := q.engine.fleet, &l.hearsay
	switch {
	case f == nil || h.asking || q.shared():
		return
	case !f.joined():
		if now.Before(f.nextTry) {
			return
		}
		f.nextTry = now.Add(rejoinInterval)
	case h.heard && now.Sub(h.askedAt) < listenInterval:
		return
	}
	h.asking, h.askedAt = true, now
	q.book(l, Booking{}, func(time.Time, Verdict) { h.asking = false })
}

// hear applies a hold that the fleet knows of, unless the lane has heard of it before.
func (l *lane) hear(now time.Time, v Verdict) (held bool) {
	h := &l.hearsay
	h.heard = true
	if v.Held <= 0 || v.HoldID == h.holdID {
		return false
	}
	h.holdID = v.HoldID
	if now.Add(v.Held).Sub(h.shared) < listenInterval { // it is this lane's own
		return false
	}
	l.advance(now)
	l.hold.place(now, v.Held, never, true)
	l.hold.cause, h.shared, h.refuted = l.admitted, l.hold.until, false
	return true
}

// shareHold returns the round trip that tells the fleet of a lane's new hold, or of the end of one
// that was wrong. It is nil if there is no news. Hints that have mostly been wrong are not passed on.
func (q *quota) shareHold(now time.Time, l *lane) func() {
	f, h := q.engine.fleet, &l.hearsay
	var length time.Duration
	believed := l.hold.hinted && l.hold.gap >= firstHoldGap/2
	switch {
	case !f.joined():
		return nil
	case believed && l.hold.until.Sub(now) > listenInterval && l.hold.until.Sub(h.shared) > time.Second:
		h.shared, length = l.hold.until, l.hold.until.Sub(now)
	case h.refuted && !l.hold.active(now) && now.Before(h.shared):
		h.shared = now
	default:
		return nil
	}
	h.refuted = false
	lane := q.laneName(l)
	return func() {
		var err error
		if lane == "" {
			err = f.store.Hold(q.id, length)
		} else {
			err = f.store.HoldLane(q.id, lane, length)
		}
		q.engine.mu.Lock()
		defer q.engine.mu.Unlock()
		f.heard(clock.Now(), now, err)
	}
}

// seekFleet tries to rejoin for the sake of those who wait, and returns how soon to look again.
func (q *quota) seekFleet(now time.Time) time.Duration {
	if f := q.engine.fleet; f == nil || f.joined() {
		return never
	}
	q.listen(now, q.queue.groups[0].lane)
	return rejoinInterval
}
