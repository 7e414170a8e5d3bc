package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/skyl-go/skyl"
)

const (
	// Each rejection cuts the learned rate by a tenth and each admission raises it by about 0.4%. So it
	// settles where about one attempt in 25 is rejected, whatever the quota and whoever shares it.
	cutStep    = 0.1
	growthStep = 0.004
	// A rate below fairRate grows faster and one above it slower, so that processes which share a quota converge.
	fairRate = 2
	// maxCut bounds one round's cuts, since its rejections were all sent before the first came back.
	maxCut = math.Ln2
	// After calmRun admissions with no rejection, or calmTime and shortRound of them, the limit has
	// probably risen, and growth quickens.
	calmRun            = 25
	calmTime           = 5 * time.Second
	maxGrowthPerSecond = 0.5
	// Only a round this long shows that the rate itself was acceptable.
	shortRound = 8

	minLearnedRate = 1.0 / 60
	// rateLife is how long a learned rate outlives the last time that it mattered.
	rateLife = time.Minute

	// The pause after a 429 with no hint doubles while nothing gets through.
	minPause = 100 * time.Millisecond
	maxPause = 8 * time.Second
	// A hint that was obeyed in vain this often doubles too: others are taking what it promises.
	trustedHints   = 2
	maxDoubledHint = time.Minute
)

// A learner finds a rate of requests from 429s. It works in rounds: a round is the attempts
// admitted between two rejections, so those that were in flight together count as one signal.
type learner struct {
	recent fadingCount // admissions of the last second or so

	round   int
	run     int     // admissions in this round
	cut     float64 // made for the round before, so far
	futile  int     // rounds in a row whose first attempt was rejected
	crowded bool    // the last round in which any got through was short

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
	calm := max(1, float64(l.run)/calmRun, min(now.Sub(l.seededAt).Seconds()/calmTime.Seconds(), float64(l.run)/shortRound))
	step := growthStep * max(0.5, math.Sqrt(fairRate/learned.Rate))
	return m, Change{RateGrowth: min(step*calm*calm, maxGrowthPerSecond/learned.Rate, cutStep), RateLife: rateLife}
}

// finished returns what o teaches about the rate and the hold. rate is the learned one.
func (l *learner) finished(now time.Time, t *ticket, o skyl.Outcome, rate float64) Change {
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
			c.RateAdd = l.reseed(t, floor)
		case rate > floor && !l.closed():
			cut := min(cutStep, maxCut-l.cut, math.Log(rate/floor))
			l.cut += cut
			c.RateGrowth, c.Rejected = -cut, true
		}
		hold = min(l.pause(now, t, hold), maxHold(o))
		c.RateLife = hold + rateLife
	}
	// Holding for an exhausted account would only delay the error that its callers need to see.
	if hold > 0 && !errors.Is(o.Err, skyl.ErrQuota) {
		// Processes that share nothing get the same hint, and must not all return at its very end.
		c.HoldUntil = now.Add(min(hold+rand.N(min(hold/5, time.Second)+1), maxHold(o)))
	}
	return c
}

// closed reports whether the provider takes nothing at any rate, as at the end of a fixed minute.
// Its callers should then wait, and not slow down.
func (l *learner) closed() bool { return l.futile > 0 && !l.crowded }

func (l *learner) endRound(now time.Time, t *ticket) {
	if t.position > 1 {
		l.futile, l.crowded = 0, t.position <= shortRound/2
	} else if l.round > 0 {
		l.futile++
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

// pause returns how long to hold everyone after a rejection with that hint, which may be 0.
func (l *learner) pause(now time.Time, t *ticket, hint time.Duration) time.Duration {
	const mostDoublings = 16
	if hint > 0 {
		return max(hint, min(min(hint, maxDoubledHint)<<min(max(l.futile-trustedHints, 0), mostDoublings), maxDoubledHint))
	}
	return min(max(minPause, turnaround(now, t))<<min(l.futile, mostDoublings), maxPause)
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
