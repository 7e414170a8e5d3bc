package skyl

import (
	"context"
	"sync"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

const (
	// breakerMargin is by how many failures must outnumber successes before a target is skipped.
	breakerMargin   = 5
	firstProbeDelay = 5 * time.Second
	maxProbeDelay   = 20 * time.Second
)

// A breaker tracks whether a target is worth trying. A nil one always says yes.
type breaker struct {
	mu         sync.Mutex
	excess     int // recent failures less successes, never below 0
	inFlight   int
	open       bool
	era        int // counts openings and closings, so that an attempt from before one is ignored
	probeDelay time.Duration
	nextProbe  time.Time
}

// available reports whether a call may come here: the breaker is closed, or a probe is due.
func (b *breaker) available() bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.open || !clock.Now().Before(b.nextProbe)
}

// claim is available, and also takes the probe so that only one call gets it.
func (b *breaker) claim() bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.open {
		return true
	}
	if clock.Now().Before(b.nextProbe) {
		return false
	}
	b.scheduleProbe(min(2*b.probeDelay, maxProbeDelay))
	return true
}

func (b *breaker) scheduleProbe(delay time.Duration) {
	b.probeDelay, b.nextProbe = delay, clock.Now().Add(uniform(delay*4/5, delay))
}

// begin counts an attempt as in flight, and returns the era to pass to end.
func (b *breaker) begin() int {
	if b == nil {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight++
	return b.era
}

// end records an attempt's result.
func (b *breaker) end(era int, err error) HealthChange {
	if b == nil {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inFlight--
	switch {
	case era != b.era:
	case err == nil && b.open:
		b.open, b.excess = false, 0
		b.era++
		return TargetRestored
	case err == nil:
		b.excess = max(0, b.excess-1)
	case showsIllHealth(err):
		return b.addFailures(1)
	}
	return ""
}

// broke records that a stream, counted as a success at its first content, failed after all.
func (b *breaker) broke(err error) HealthChange {
	if b == nil || !isTransient(err) {
		return ""
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.addFailures(2)
}

func (b *breaker) addFailures(n int) HealthChange {
	b.excess += n
	// Rejections return sooner than answers, so a burst shows its few failures first.
	if b.open || b.excess < max(breakerMargin, b.inFlight/2) {
		return ""
	}
	b.open = true
	b.era++
	b.scheduleProbe(firstProbeDelay)
	return TargetSkipped
}

// showsIllHealth counts a hang that ate the caller's deadline, but not the faults of one request.
func showsIllHealth(err error) bool {
	return isTransient(err) || isAny(err, ErrAuth, ErrQuota, context.DeadlineExceeded)
}
