package engine

import "time"

// A release spaces out the callers that a hold has gathered, over a fifth of its length, as the
// client's own jitter does. The zero value delays nobody.
type release struct {
	began, until time.Time // of the hold
	callers      int       // rejected or arrived since it began
	// probeGap follows the next admission, and halves with each. It lets one attempt find out
	// whether a provider that took nothing has opened.
	probeGap time.Duration
	last     time.Time // admission
}

// hold notes a hold that has begun or grown.
func (r *release) hold(now, until time.Time, waiting int) {
	if !now.Before(r.until) {
		*r = release{began: now, callers: waiting}
	}
	r.until = until
}

func (r *release) span() time.Duration { return r.until.Sub(r.began) / 5 }

func (r *release) arrived(now time.Time, waiting int) {
	if waiting == 0 && now.After(r.until.Add(r.span())) {
		*r = release{}
	}
	r.callers++
}

func (r *release) wait(now time.Time) time.Duration {
	if r.last.IsZero() || r.until.IsZero() {
		return 0
	}
	return r.last.Add(max(r.span()/time.Duration(max(1, r.callers)), r.probeGap)).Sub(now)
}

func (r *release) admitted(now time.Time) {
	if !r.last.IsZero() {
		r.probeGap /= 2
	}
	r.last = now
	// Gaps too short for a timer would become its granularity, and so a limit of their own.
	if r.span()/time.Duration(max(1, r.callers)) < 10*time.Microsecond && r.probeGap < time.Millisecond {
		*r = release{}
	}
}
