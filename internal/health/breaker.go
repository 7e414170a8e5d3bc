package health

import (
	"math/rand/v2"
	"time"
)

const (
	// margin is by how many failures must outnumber answers before a target is skipped.
	margin          = 5
	firstProbeDelay = 5 * time.Second
	maxProbeDelay   = 20 * time.Second
)

// A breaker weighs failures against answers. It is open while its target is skipped.
type breaker struct {
	excess     int // recent failures less answers, never below 0
	open       bool
	cause      Cause
	hold       hold
	announced  bool      // that it is open
	since      time.Time // when it last opened or closed
	era        int       // counts openings and closings, so that an attempt from before one is ignored
	probeDelay time.Duration
	nextProbe  time.Time
}

// admits reports whether a call may come here: the breaker is closed, or a probe is due.
func (b *breaker) admits(now time.Time) bool { return !b.open || !now.Before(b.nextProbe) }

// takeProbe puts off the next probe, so that only one call makes this one.
func (b *breaker) takeProbe(now time.Time) {
	if b.open {
		b.scheduleProbe(now, min(2*b.probeDelay, maxProbeDelay))
	}
}

func (b *breaker) returnProbe(now time.Time) {
	if b.open {
		b.probeDelay, b.nextProbe = max(b.probeDelay/2, firstProbeDelay), now
	}
}

func (b *breaker) scheduleProbe(now time.Time, delay time.Duration) {
	b.probeDelay, b.nextProbe = delay, now.Add(delay-rand.N(delay/5))
}

func (b *breaker) answered(now time.Time) {
	if b.open {
		*b = breaker{announced: b.announced, hold: b.hold, since: now, era: b.era + 1}
	}
	b.excess = max(0, b.excess-1)
}

// failed counts failures. Rejections return sooner than answers, so a burst shows its few failures
// first: they must also be many beside the attempts in flight.
func (b *breaker) failed(now time.Time, failures, inFlight int, cause Cause) {
	b.excess += failures
	if b.excess >= max(margin, inFlight/2) {
		b.trip(now, cause)
	}
}

func (b *breaker) trip(now time.Time, cause Cause) {
	if !b.open {
		b.open, b.since, b.cause = true, now, cause
		b.era++
		b.scheduleProbe(now, firstProbeDelay)
	}
}

// news returns the change since it was last asked.
func (b *breaker) news() Change {
	announced := b.announced
	b.announced = b.open
	switch {
	case b.open == announced:
		return Unchanged
	case b.open:
		return NowSkipped
	}
	return NowRestored
}
