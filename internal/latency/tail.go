package latency

import (
	"math"
	"time"
)

const (
	// A tail rests on about the last tailMemory times, and says nothing before it has leastSamples.
	tailMemory, leastSamples = 128, 8
	// About 99 times in 100 lie within lateSpreads mean deviations above the mean.
	lateSpreads = 3
	// leastSpread and leastMargin keep a target that hardly varies from being late by a hair.
	leastSpread, leastMargin = 0.13, 50 * time.Millisecond
)

// A Tail learns which times are rare. It works on logarithms, since delays multiply.
// The zero value knows nothing.
type Tail struct {
	mean, spread float64
	samples      int
}

// Add records one time. A stall counts only as somewhat late, or it would hide the next.
func (t *Tail) Add(took time.Duration) {
	x := math.Log(max(took, time.Millisecond).Seconds())
	if t.samples >= leastSamples {
		x = min(x, t.mean+(lateSpreads+1)*max(t.spread, leastSpread))
	}
	t.samples = min(t.samples+1, tailMemory)
	t.mean += (x - t.mean) / float64(t.samples)
	t.spread += (math.Abs(x-t.mean) - t.spread) / float64(t.samples)
}

// Late is a time that about one in 100 takes, or 0 if that is not known yet.
func (t *Tail) Late() time.Duration {
	if t.samples < leastSamples {
		return 0
	}
	const longest = 24 * 60 * 60
	seconds := math.Exp(t.mean + lateSpreads*max(t.spread, leastSpread))
	return time.Duration(min(seconds, longest)*float64(time.Second)) + leastMargin
}
