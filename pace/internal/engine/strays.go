package engine

import (
	"math"
	"time"
)

const (
	// usualStrays is assumed before any are measured, and never more than mostStrays are allowed for.
	usualStrays, mostStrays = 0.025, 0.45
	// A guess weighs as much as guessWeight samples, and about the last strayMemory samples count.
	guessWeight, strayMemory = 3, 100
	// It weighs more after a heavy onset, when the first samples still meet a crowd that is slowing down.
	heavyGuessWeight = 10
	// strayMargin is by how many standard errors the allowance lies above the measured share.
	strayMargin = 0.7
	// One lullLength in every lullCycle is a lull, in which a lane sends lullDepth of the accepted rate.
	lullLength, lullCycle, lullDepth = 2 * time.Second, 4, 0.8
	// A lane below slowRate would send nothing in so short a lull.
	slowRate, slowLullLength = 0.7, 16 * time.Second
)

// strays measures the share of rejections that slowing down does not remove. It samples attempts
// that the quota should have had room for, in two ways, and believes the lower result.
//
// The attempt after a rejection finds the room that the rejected one left, unless another process
// has taken it. One in a lull finds room even then: lulls go by the wall clock, so processes that
// share nothing else slow down together.
type strays struct{ afterRejection, inLulls tally }

// A sample says which of the two an attempt counts for.
type sample struct{ afterRejection, inLull bool }

type tally struct{ sent, rejected float64 }

func (t *tally) share() float64 { return t.rejected / max(t.sent, 1) }

// bound is a share that the true one is unlikely to exceed.
func (t *tally) bound() float64 { return t.share() + strayMargin*math.Sqrt(t.share()/max(t.sent, 1)) }

func (t *tally) add() {
	keep := 1 - 1.0/strayMemory
	t.sent, t.rejected = t.sent*keep+1, t.rejected*keep
}

func (t *tally) remove() { t.sent = max(t.sent-1, guessWeight, t.rejected) }

func (s *strays) uncount(taken sample) {
	if taken.afterRejection {
		s.afterRejection.remove()
	}
	if taken.inLull {
		s.inLulls.remove()
	}
}

// measured is the allowance if it rests on samples, and 0 if on a guess.
func (s *strays) measured() float64 {
	if s.inLulls.sent < 6*guessWeight {
		return 0
	}
	return s.allowance()
}

// guess begins a new time of limiting. What was measured in an earlier one still counts for something.
func (s *strays) guess(share float64, heavy bool) {
	weight := float64(guessWeight)
	if heavy {
		weight = heavyGuessWeight
	}
	for _, t := range [...]*tally{&s.afterRejection, &s.inLulls} {
		kept := min(t.sent, 4*guessWeight)
		t.sent, t.rejected = kept+weight, kept*t.share()+weight*share
	}
}

// allowance errs high, since too fast only wastes attempts, and too slow loses calls.
func (s *strays) allowance() float64 {
	return min(s.afterRejection.bound(), s.inLulls.bound(), mostStrays)
}

func (s *strays) inLull(now time.Time, rate float64) bool {
	length := lullLength
	if rate < slowRate {
		length = slowLullLength
	}
	return s.afterRejection.share() > usualStrays && now.UnixNano()/int64(length)%lullCycle == 0
}

// deepInLull leaves out the first moments of a lull, which still meet what the time before it left.
func (s *strays) deepInLull(now time.Time, rate float64) bool {
	settling := max(lullLength/4, duration(0.75/rate))
	return s.inLull(now, rate) && s.inLull(now.Add(-settling), rate)
}

// count counts an attempt that is being sent, and returns taken.
func (s *strays) count(taken sample) sample {
	if taken.afterRejection {
		s.afterRejection.add()
	}
	if taken.inLull {
		s.inLulls.add()
	}
	return taken
}

func (s *strays) rejected(taken sample) {
	if taken.afterRejection {
		s.afterRejection.rejected++
	}
	if taken.inLull {
		s.inLulls.rejected++
	}
}
