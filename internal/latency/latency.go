// Package latency learns how long a target takes to answer.
package latency

import "time"

// memory is about how many of the latest answers an [Estimate] reflects.
const memory = 16

// An Estimate is a moving mean and mean deviation, as TCP keeps for its round trips.
// The zero value knows nothing, and all its times are 0.
type Estimate struct {
	mean, spread time.Duration
	samples      int
}

// Add records the time of one answer.
func (e *Estimate) Add(took time.Duration) {
	e.samples = min(e.samples+1, memory)
	if e.samples == 1 {
		e.mean, e.spread = took, took/4
		return
	}
	weight := time.Duration(e.samples)
	e.spread += ((took - e.mean).Abs() - e.spread) / weight
	e.mean += (took - e.mean) / weight
}

// Known reports whether any answer is on record.
func (e Estimate) Known() bool { return e.samples > 0 }

// Usual is the mean time.
func (e Estimate) Usual() time.Duration { return e.mean }

// Slow is a time within which about 19 answers in 20 come.
func (e Estimate) Slow() time.Duration { return e.mean + 2*e.spread }

// Late is a time that few answers take, even where they hardly vary.
func (e Estimate) Late() time.Duration { return e.mean*3/2 + 4*e.spread }
