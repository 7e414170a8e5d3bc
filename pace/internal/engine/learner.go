package engine

import (
	"cmp"
	"math"
	"time"
)

// The model behind the learner: a provider takes attempts up to some rate, and rejects the rest. It
// also rejects a share at any rate, the strays. Slowing down removes only the first kind.
//
// So the learner lowers its rate with each rejection and raises it with each attempt, in steps that
// balance when the share of rejections is the strays' and a small excess. That excess is the price of
// knowing that the quota is fully used. Steps are small near that balance, and grow with the distance
// from it. They go by attempts, not seconds, so the same holds for a quota of any size, and for any
// number of processes that each do the same.
const (
	// cutStep is by how much of itself a rejection lowers the rate, near the balance. Below rareRate
	// news is rare, so the step grows, up to mostSlowSteps times. Strays shrink it by strayDamping.
	cutStep, rareRate, mostSlowSteps, strayDamping = 0.022, 4, 4, 1.5
	// A slow lane is little of a crowd, and would take minutes to recover. So one cut is at most
	// mostCut for each turn a second, and half of that in any case.
	mostCut = 0.2
	// The excess is small while waiting costs only time, and larger once it costs calls.
	patientExcess, pressedExcess = 0.011, 0.1
	// It lies between the two while strays alone may explain the rejections, since their share is known only roughly.
	tentativeExcess = 0.05
	// A slow lane then tolerates pressedWaste rejections a second instead, up to the share mostTolerated.
	pressedWaste, mostTolerated = 0.15, 0.5
	// Below fairRate the excess grows and above it it shrinks, so that processes which share a quota converge.
	fairRate = 2.0
	// After calmRun times the usual run between rejections, or calmSeconds and calmTurns, the quota has
	// probably grown. Growth then quickens, to at most mostGrowth each second and twice that an attempt.
	calmRun, calmSeconds, calmTurns, mostGrowth = 1.1, 10, 11, 0.2
	// Cuts grow by hurry for each point by which recent rejections pass the tolerance, beyond chance.
	hurry, chance = 40, 0.08
	// slackCut is the cut while most attempts are rejected, and yet the rate holds nobody back.
	slackCut = 0.2
	// A rejected attempt gets this much of its turn back, since the provider did not count it.
	turnBack = 0.4
	// One attempt's weight in the shares of rejections called recent and lately.
	recentWeight, latelyWeight = 0.1, 0.04
	// From heavyLately the rate is far above the quota. A limit that began that way starts at startLately.
	heavyLately, startLately = 0.4, 0.55
	// undoMemory is how many attempts' cuts are taken back when strays turn out to explain them.
	undoMemory = 50
	// After leastClosedRun rejections in a row or more, the provider is closed, which no rate would mend.
	leastClosedRun = 3

	leastRate = 1.0 / 60
	// A rate is forgotten when it has held nobody back for rateLife, or the time of rateLifeTurns turns.
	rateLife, rateLifeTurns = time.Minute, 10
	// learnedBurst is the seconds of the rate that may go at once: enough to absorb late timers.
	learnedBurst = 0.05
	// mostTurns is the most that one attempt takes, however long its prompt.
	mostTurns = 4
)

// A learner finds the rate at which a lane should send, from its 429s.
type learner struct {
	rate    float64 // turns a second; 0 is no limit
	level   float64 // the turns saved up
	updated time.Time
	pressed bool
	// suspended is the rate from before a long hold, until it is seen whether it is still needed.
	suspended float64

	onset  onset
	strays strays
	// seeding says that the attempts which began the limit are still coming back.
	seeding bool
	// tentative says that the rejections have never been so many that only a quota could explain them.
	tentative bool
	// lately is the share of rejections among the last few dozen attempts, and beforeRun what it was
	// when the last run of them began.
	lately, beforeRun float64
	// Of the attempts that the rate held back: when the last was sent, the share of the last few that
	// was rejected, and how many have gone since the last rejection.
	lastBinding   time.Time
	recent        float64
	calm          int
	lastRejection time.Time
	// limited counts them all, and allowedFor is the most strays that the rate has been corrected for.
	limited    int
	allowedFor float64
}

// A mark is what the learner needs to know of an attempt when it is rejected.
type mark struct {
	number       int
	rate, growth float64
	// binding says that the rate was the limit when it was sent. Only such an attempt tests the rate.
	binding bool
	sample  sample
}

// tolerance is the share of rejections at which the rate holds steady.
func (l *learner) tolerance() float64 {
	if l.pressed {
		return min(l.strays.allowance()+max(pressedExcess, pressedWaste/l.rate), mostTolerated)
	}
	if l.tentative {
		return l.strays.allowance() + tentativeExcess
	}
	return l.strays.allowance() + patientExcess*min(max(math.Sqrt(fairRate/l.rate), 0.3), 1.5)
}

// rateAt is lower during a lull: well below what the provider is thought to take.
func (l *learner) rateAt(now time.Time) float64 {
	if l.strays.inLull(now, l.rate) {
		return l.rate * (1 - l.tolerance()) * lullDepth
	}
	return l.rate
}

// burst is how many turns may go at once. Callers who give up cannot all be spaced out evenly.
func (l *learner) burst() float64 {
	if l.pressed {
		const bunching = 3
		return max(1+bunching*(l.tolerance()-pressedExcess), l.rate*learnedBurst)
	}
	return max(1, l.rate*learnedBurst)
}

func (l *learner) advance(now time.Time, pressed bool) {
	l.pressed = pressed
	if l.rate > 0 && now.After(l.updated) {
		l.level = min(l.level+l.rateAt(l.updated)*now.Sub(l.updated).Seconds(), l.burst()+mostTurns)
		if now.Sub(l.lastBinding) > max(rateLife, duration(rateLifeTurns/l.rate)) {
			l.forget()
		}
	}
	l.updated = now
}

// wait returns how long it is until that many turns have come.
func (l *learner) wait(now time.Time, turns float64) time.Duration {
	if l.rate == 0 || turns <= l.level {
		return 0
	}
	return duration((turns - l.level) / l.rateAt(now))
}

// step is smaller where many attempts are sent before the first rejection is back, since they all
// bring the same news, and where strays make each rejection say less.
func (l *learner) step(turnaround time.Duration) float64 {
	slow := min(max(math.Sqrt(rareRate/l.rate), 1), mostSlowSteps)
	return cutStep * slow / (1 + l.rate*turnaround.Seconds()/5) / (1 + strayDamping*l.strays.allowance())
}

// admitted counts the attempt with that number, which takes turns. small says that it is no larger than most.
func (l *learner) admitted(now time.Time, number int, turns float64, small bool, turnaround time.Duration) mark {
	l.onset.sent(now, number)
	if l.rate == 0 {
		return mark{number: number}
	}
	l.lately *= 1 - latelyWeight
	m := mark{number: number, rate: l.rate, binding: l.level-turns < l.burst()-0.5}
	l.suspended = 0
	l.level, l.seeding = min(l.level-turns, l.burst()-1), false
	if !m.binding {
		return m
	}
	l.lastBinding, l.recent = now, l.recent*(1-recentWeight)
	l.calm++
	l.limited++
	if small {
		m.sample = l.strays.count(l.sampleAt(now))
	}
	m.growth = l.growth(now, turnaround)
	l.rate *= math.Exp(m.growth)
	return m
}

// sampleAt says how an attempt sent now tests for strays. Far above the accepted rate none finds room.
func (l *learner) sampleAt(now time.Time) sample {
	const nearEnough = 1.15
	accepted := l.rate * (1 - l.lately)
	return sample{
		afterRejection: l.calm == 1 && l.lately < heavyLately,
		inLull:         l.strays.deepInLull(now, l.rate) && l.rateAt(now) < nearEnough*accepted,
	}
}

// growth returns by how much of itself an attempt raises the rate.
func (l *learner) growth(now time.Time, turnaround time.Duration) float64 {
	tolerance, run := l.tolerance(), float64(l.calm)
	usual := l.step(turnaround) * tolerance
	longQuiet := min(now.Sub(l.lastRejection).Seconds()/calmSeconds, run/calmTurns)
	calm := max(run*tolerance/calmRun, longQuiet)
	if calm <= 1 {
		return usual
	}
	return max(usual, min(usual*calm*calm*calm, 2*mostGrowth, mostGrowth/l.rate))
}

// rejected counts a 429, which is the last of run in a row.
func (l *learner) rejected(now, sent time.Time, m mark, passed, run int, turnaround time.Duration) {
	l.onset.rejected(sent, m.number, float64(passed))
	l.lastRejection = now
	if run == 1 {
		l.beforeRun = l.lately
	}
	if l.rate == 0 || l.seeding {
		l.seed(now)
		return
	}
	l.lately = min(l.lately+latelyWeight, 1)
	l.tentative = l.tentative && l.lately < startLately
	if !m.binding {
		// The rate is too high to be tested, and no strays explain so many rejections.
		if l.lately > mostStrays && run <= l.closedRun() {
			l.rate = max(l.rate*math.Exp(-slackCut), leastRate)
		}
		return
	}
	l.calm = 0
	closed := run > l.closedRun()
	if closed {
		l.strays.uncount(m.sample)
	} else {
		l.strays.rejected(m.sample)
	}
	l.undoCutsForStrays(turnaround)
	if run == 1 {
		l.level = min(l.level+turnBack, max(l.level, 1))
	}
	if run <= l.closedRun()+1 {
		tooMany := max(0, l.recent-l.tolerance()-chance)
		cut := min(l.step(turnaround)*(1+hurry*tooMany*tooMany), mostCut*max(l.rate, 0.5))
		// Many rejections may be on their way back at once, and all tell of the rate at which they were sent.
		l.rate = max(l.rate*math.Exp(-cut), min(l.rate, m.rate/2), leastRate)
	}
	l.recent = min(l.recent+recentWeight, 1)
}

// void takes back what was concluded from an attempt that failed before it met the quota.
func (l *learner) void(m mark) {
	l.onset.attempts = max(l.onset.attempts-1, l.onset.rejections)
	if m.rate == 0 || l.rate == 0 {
		return
	}
	l.lately = min(l.lately/(1-latelyWeight), 1)
	if m.binding {
		l.rate *= math.Exp(-m.growth)
		l.recent, l.calm = min(l.recent/(1-recentWeight), 1), max(0, l.calm-1)
		l.strays.uncount(m.sample)
	}
}

// undoCutsForStrays raises the rate when more strays are found than were allowed for, to about where
// it would be had that been known all along. The usual small steps would take thousands of attempts.
func (l *learner) undoCutsForStrays(turnaround time.Duration) {
	if found := l.strays.allowance() - l.allowedFor; found > 0 {
		l.rate *= math.Exp(l.step(turnaround) * found * min(float64(l.limited), undoMemory))
		l.allowedFor += found
	}
}

// seed begins to limit the rate, if the rejections so far call for that.
func (l *learner) seed(now time.Time) {
	guess := l.onset.guess(l.strays.measured())
	if guess.rate == 0 && l.onset.relapsed() {
		guess = firstGuess{rate: l.suspended, strays: usualStrays}
	}
	if guess.rate == 0 {
		l.rate = 0
		return
	}
	if !l.seeding {
		l.strays.guess(guess.strays, guess.heavy)
	}
	l.rate, l.level, l.seeding = max(guess.rate, leastRate), 0, true
	l.lately, l.tentative = guess.strays, !guess.heavy
	if guess.heavy {
		l.lately = startLately
	}
	l.lastBinding, l.recent, l.calm, l.limited, l.allowedFor = now, 0, 0, 0, l.strays.allowance()
}

// takesHint sets the next turn by a hint that is about as short as one, and reports whether it did.
func (l *learner) takesHint(hint time.Duration) bool {
	rounded := hint%time.Second == 0 // up, from as much as a second less
	if rounded {
		hint -= time.Second
	}
	turns := hint.Seconds() * l.rate
	switch {
	case l.rate == 0 || turns > 2:
		return false
	case rounded:
		l.level = min(l.level, 1-turns)
	default:
		l.level = 1 - turns
	}
	return true
}

// closedRun is how many rejections in a row chance would hardly bring, at the share that is tolerated or was met.
func (l *learner) closedRun() int {
	const hardly, mostShare = 0.1, 0.7
	if l.rate == 0 {
		return leastClosedRun
	}
	share := max(l.tolerance(), min(l.beforeRun, mostShare))
	return max(leastClosedRun, int(math.Ceil(math.Log(hardly)/math.Log(share))))
}

// forget drops the rate, which is learned anew when rejections call for one.
func (l *learner) forget() {
	l.rate, l.seeding, l.suspended = 0, false, 0
	l.onset.restart()
}

// suspend is forget, except that the rate returns if the next attempts are rejected all the same.
func (l *learner) suspend() {
	rate := cmp.Or(l.rate, l.suspended)
	l.forget()
	l.suspended = rate
}
