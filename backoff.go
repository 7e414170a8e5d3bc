package skyl

import (
	"math"
	"math/rand/v2"
	"time"
)

// unlimited stands for a time that nothing bounds.
const unlimited = time.Duration(math.MaxInt64)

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

// hintRange returns the range of the wait for a provider's positive hint. It is a range because
// obeying a hint to the millisecond would line the fleet up again.
func (b backoff) hintRange(hint time.Duration) (low, high time.Duration) {
	if hint >= b.hintCap {
		return b.hintCap - b.hintCap/5, b.hintCap
	}
	return hint, hint + min(hint/5, b.hintCap-hint)
}

// afterHint draws the wait for a hint. Where the hint itself ends before limit so does the wait,
// and if it can, soon enough to leave answer for the attempt that follows.
func (b backoff) afterHint(hint, limit, answer time.Duration) time.Duration {
	low, high := b.hintRange(hint)
	if room := limit - low; room > 0 && high >= limit-answer {
		// Half of the room is kept back, since an answer may take longer than those on record.
		high = min(high, low+max((room-answer)/2, room/10))
	}
	return uniform(low, high)
}

func uniform(low, high time.Duration) time.Duration {
	return low + time.Duration(rand.Uint64N(uint64(high-low)+1))
}
