package engine

import (
	"errors"
	"math"
	"time"

	"github.com/skyl-go/skyl"
)

const (
	// Each rejection cuts the learned rate by a tenth and each admission raises it by 0.4%. So it
	// settles where about one attempt in 25 is rejected, whatever the quota and whoever shares it.
	cutStep    = 0.1
	growthStep = 0.004
	// maxCut bounds one round's cuts, since its rejections were all sent before the first came back.
	maxCut = math.Ln2
	// After a run this long with no rejection the limit has probably risen, and growth quickens.
	calmRun            = 25
	maxGrowthPerSecond = 0.5
	// A round shorter than this shows that the last cut was too small.
	shortRound = 4

	minLearnedRate = 1.0 / 60
	// rateLife is how long a learned rate outlives the last time that it mattered.
	rateLife = time.Minute

	// The pause after a 429 with no hint doubles while nothing gets through.
	minPause = 100 * time.Millisecond
	maxPause = 8 * time.Second
)

// A learner finds a rate of requests from 429s. It works in rounds: a round is the attempts
// admitted between two rejections, so those that were in flight together count as one signal.
type learner struct {
	recent fadingCount // admissions of the last second or so

	round       int
	run         int     // admissions in this round
	cut         float64 // made for the round before, so far
	shortRounds int     // in a row
	closedFor   int     // rounds in a row whose first attempt was rejected

	seed     float64 // the first guess at the rate, which falls as rejections come in
	seedAdd  float64 // how much of it the ledger has
	seededAt time.Time
}

// A mark is an attempt's place in the learner's rounds.
type mark struct {
	round, position int
	unpaced         bool // admitted while there was no learned rate
}

// admitted counts an admission. learned is the ledger's bucket after it.
func (l *learner) admitted(now time.Time, learned Bucket) (mark, Change) {
	l.recent.add(now, 1, time.Second)
	l.run++
	m := mark{round: l.round, position: l.run, unpaced: learned.Rate == 0}
	if m.unpaced || learned.Level >= 1 { // a rate that holds nobody back has not been tested
		return m, Change{}
	}
	calm := max(1, float64(l.run)/calmRun)
	return m, Change{RateGrowth: min(growthStep*calm*calm, maxGrowthPerSecond/learned.Rate, cutStep), RateLife: rateLife}
}

// finished returns what o teaches about the rate and the hold. rate is the learned one.
func (l *learner) finished(now time.Time, t *ticket, o skyl.Outcome, rate, share float64) Change {
	var c Change
	hold := min(o.RetryAfter, maxHold(o))
	if errors.Is(o.Err, skyl.ErrRateLimit) {
		floor := max(minLearnedRate, 1/maxHold(o).Seconds())
		if t.round == l.round {
			l.endRound(now, t)
		}
		switch {
		case t.round != l.round-1: // later rounds know better
		case t.unpaced:
			c.RateAdd = l.reseed(t, floor) / share
		case rate > floor && l.closedFor == 0:
			cut := min(cutStep*float64(max(1, l.shortRounds)), maxCut-l.cut, math.Log(rate/floor))
			l.cut += cut
			c.RateGrowth = -cut
		}
		if hold <= 0 {
			hold = min(l.pause(now, t), maxHold(o))
		}
		c.RateLife = hold + rateLife
	}
	// Holding for an exhausted account would only delay the error that its callers need to see.
	if hold > 0 && !errors.Is(o.Err, skyl.ErrQuota) {
		c.HoldUntil = now.Add(hold)
	}
	return c
}

func (l *learner) endRound(now time.Time, t *ticket) {
	switch {
	case t.position == 1 && l.round > 0:
		// The provider takes nothing at any rate, as at the end of a fixed minute: wait, do not slow down.
		l.closedFor++
	case t.position <= shortRound:
		l.closedFor, l.shortRounds = 0, l.shortRounds+1
	default:
		l.closedFor, l.shortRounds = 0, 0
	}
	l.round, l.run, l.cut = l.round+1, 0, 0
	l.seed, l.seedAdd, l.seededAt = l.recent.add(now, 0, time.Second), 0, now
}

// reseed takes t out of the first guess, which is what the provider accepted in the last second,
// and returns the difference. If it accepted nothing there is no guess.
func (l *learner) reseed(t *ticket, floor float64) float64 {
	weight := math.Exp(-l.seededAt.Sub(t.admitted).Seconds())
	l.seed -= weight
	l.recent.value = max(0, l.recent.value-weight)
	guess := 0.0
	if l.seed > 0.25 {
		guess = max(l.seed, floor)
	}
	difference := guess - l.seedAdd
	l.seedAdd = guess
	return difference
}

func (l *learner) pause(now time.Time, t *ticket) time.Duration {
	return min(max(minPause, turnaround(now, t))<<min(l.closedFor, 10), maxPause)
}

// turnaround is long enough to hear of a rejection like t's.
func turnaround(now time.Time, t *ticket) time.Duration {
	return min(2*now.Sub(t.admitted), time.Second)
}

// A fadingCount is a sum whose terms decay exponentially.
type fadingCount struct {
	value   float64
	updated time.Time
}

func (c *fadingCount) add(now time.Time, n float64, life time.Duration) float64 {
	c.value, c.updated = c.value*math.Exp(-max(0, now.Sub(c.updated).Seconds())/life.Seconds())+n, now
	return c.value
}
