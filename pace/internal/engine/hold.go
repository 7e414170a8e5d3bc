package engine

import (
	"math/rand/v2"
	"time"
)

const (
	// firstHoldGap is how soon a hint with no track record is checked, and longestHoldGap how seldom the best is.
	firstHoldGap, longestHoldGap = 500 * time.Millisecond, 20 * time.Second
	// unopposedGap is how long a hint is believed if the provider has never taken a call, and nobody is being lost.
	unopposedGap = time.Minute
	// recordLife is how long the track record of hints outlives the last of them.
	recordLife = 2 * time.Minute
	// After a run of rejections with no hint, the provider is taken to be closed for
	// closedFor. Nothing says when it will open, so scouts go at least every closedGap.
	closedFor, closedGap = 10 * time.Second, 4 * time.Second
	// A lane that has taken nothing for futileAfter is held no more. If it never has, while others
	// do, futileIfAlone is enough.
	futileAfter, futileIfAlone = 75 * time.Second, 3 * time.Second
	// longestSpacing bounds the time between two callers who are let go after a hold.
	longestSpacing = 250 * time.Millisecond
	// pressedRelease bounds the whole release while waiting costs calls.
	pressedRelease = time.Second
	// A hint is sure once it has stood its checks for provenAfter. Callers who cannot wait for it are then refused.
	provenAfter = 3 * time.Second
	// After a hold of staleAfter the provider has saved up quota, and the rate from before it means little.
	staleAfter = 10 * time.Second
)

// A hold keeps a lane's callers back while the provider takes nothing, and then lets them go
// gradually: over a fifth of its length, as the client's own jitter does.
type hold struct {
	doubt
	began, until time.Time
	hinted       bool
	open         bool // it has ended, and its release is planned
	// cause is the number of the last attempt whose rejection kept it up.
	cause int
	// closedSince is when the present run of rejections began.
	closedSince time.Time

	releaseEnd, lastReleased time.Time
}

func (h *hold) active(now time.Time) bool { return now.Before(h.until) }

func (h *hold) longestGap() time.Duration {
	if h.hinted {
		return longestHoldGap
	}
	return closedGap
}

// place holds the lane for length, and reports whether that is markedly longer than before.
func (h *hold) place(now time.Time, length, most time.Duration, hinted bool) (grew bool) {
	if !h.active(now) {
		if h.gap == 0 || now.Sub(h.until) > recordLife {
			h.gap = firstHoldGap
		}
		if !hinted {
			h.gap = min(h.gap, firstHoldGap)
		}
		h.began, h.last, h.open, h.confirmed, h.hinted = now, now, false, false, hinted
	}
	// Processes that share nothing get the same hint, and must not all return at its very end.
	until := now.Add(min(length+rand.N(min(length/5, time.Second)+1), most))
	grew = until.Sub(h.until) > time.Second && until.Sub(now) > time.Second || !h.active(now)
	if now.Add(length).After(h.until) {
		h.until = until
	}
	return grew
}

// lift ends a hold that a scout has shown to be wrong, or over.
func (h *hold) lift(now time.Time) {
	if h.active(now) {
		h.until = now
	}
}

// advance plans the release of waiting callers from a hold that has ended.
// It returns the length of that hold, or 0.
func (h *hold) advance(now time.Time, waiting int, pressed bool) (length time.Duration) {
	if h.open || h.until.IsZero() || h.active(now) {
		return 0
	}
	length = h.until.Sub(h.began)
	span := length / 5
	if pressed {
		span = min(span, pressedRelease)
	}
	h.open, h.releaseEnd = true, h.until.Add(span)
	if h.last.Equal(h.began) && waiting > 0 {
		// It kept callers waiting and was never checked, so the next one like it will be.
		h.gap = max(min(h.gap, length)*4/5, leastGap)
	}
	return length
}

// nextRelease spreads the callers who wait over what is left of the release.
func (h *hold) nextRelease(waiting int) time.Time {
	left := max(0, h.releaseEnd.Sub(h.lastReleased))
	return h.lastReleased.Add(min(left/time.Duration(max(waiting, 1)), longestSpacing))
}

func (h *hold) released(now time.Time, waiting int) {
	// A timer's lateness is made up for, or its granularity would become a limit of its own.
	const timerSlack = 2 * time.Millisecond
	due := h.nextRelease(waiting)
	h.lastReleased = now
	if late := now.Sub(due); late >= 0 && late < timerSlack {
		h.lastReleased = due
	}
}
