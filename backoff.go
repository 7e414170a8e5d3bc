package skyl

import (
	"math/rand/v2"
	"time"
)

// backoff draws the waits of the retry contract.
type backoff struct {
	base, max, hintCap time.Duration
}

// afterAttempt returns the full-jitter wait after attempt n, counted from 0.
func (b backoff) afterAttempt(n int) time.Duration {
	// Shifting max down, not base up, cannot overflow.
	if b.base > b.max>>n {
		return uniform(0, b.max)
	}
	return uniform(0, b.base<<n)
}

// afterHint returns the wait for a provider's positive hint. It is jittered too: obeying a hint to
// the millisecond would line the fleet up again.
func (b backoff) afterHint(hint time.Duration) time.Duration {
	if hint >= b.hintCap {
		return uniform(b.hintCap-b.hintCap/5, b.hintCap)
	}
	return uniform(hint, hint+min(hint/5, b.hintCap-hint))
}

func uniform(low, high time.Duration) time.Duration {
	return low + time.Duration(rand.Uint64N(uint64(high-low)+1))
}
