package engine

import (
	"math/rand/v2"
	"time"
)

const (
	leastGap = 50 * time.Microsecond
	// Scouts that pass shorten the gap faster than those that are rejected lengthen it, so that
	// stray rejections cannot keep a wrong word alive.
	passShortens, rejectionLengthens = 4, 2
	// pressedGap is the longest gap while waiting costs calls, unless callers wait four times as long.
	pressedGap = 2 * time.Second
	// gapJitter keeps scouts from falling into step with other traffic, and meeting it every time.
	gapJitter = 0.3
)

// A doubt checks the provider's word that nothing may be sent. While that word holds callers back,
// one of them goes anyway after each gap, as a scout. The gap is thus the word's track record: it
// doubles when a scout is rejected, and shrinks to nothing when scouts keep getting through.
type doubt struct {
	gap  time.Duration
	last time.Time // of a scout, or when the word began to hold callers back
	// stretch is the next gap's jitter, as a share of it.
	stretch float64
	// confirmed says that the last scout was rejected.
	confirmed bool
	pending   []*ticket // the scouts with no verdict yet, the oldest first
}

// due returns how long it is until the next scout, with a gap of at most longest.
func (d *doubt) due(now time.Time, longest time.Duration) time.Duration {
	gap := time.Duration(float64(min(d.gap, longest)) * (1 + d.stretch))
	return max(0, d.last.Add(gap).Sub(now))
}

func (d *doubt) send(now time.Time, t *ticket) {
	t.scouting, d.last, d.pending = d, now, append(d.pending, t)
	d.stretch = gapJitter * (2*rand.Float64() - 1)
}

// passed takes the verdicts that are in, and returns the last scout that got through, or nil. An
// answer may take minutes, so a scout has got through once a rejection would have come.
func (d *doubt) passed(now time.Time, turnaround time.Duration) (last *ticket) {
	for len(d.pending) > 0 {
		t := d.pending[0]
		if !t.finished && now.Sub(t.admitted) < turnaround {
			break
		}
		d.pending[0], d.pending = nil, d.pending[1:]
		if !t.rejected {
			d.gap, d.confirmed, last = max(min(d.gap, pressedGap)/passShortens, leastGap), false, t
		}
	}
	return last
}

func (d *doubt) rejected(longest time.Duration) {
	d.gap, d.confirmed = min(d.gap*rejectionLengthens, longest), true
}

// nextVerdict returns how long it is until passed may have news.
func (d *doubt) nextVerdict(now time.Time, turnaround time.Duration) time.Duration {
	if len(d.pending) == 0 {
		return never
	}
	return max(d.pending[0].admitted.Add(turnaround).Sub(now), time.Nanosecond)
}
