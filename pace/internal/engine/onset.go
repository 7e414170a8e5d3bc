package engine

import (
	"math"
	"time"
)

const (
	// An attempt adds 1 to the excess if it is rejected, and takes heavyShare from it in any case. So
	// the excess reaches heavyExcess soon if most are rejected, and hardly ever for strays.
	heavyShare, heavyExcess = 0.5, 3.5
	// mildRejections, among the last mildMemory attempts or so, are worth a test of a lower rate.
	mildRejections, mildMemory = 25, 500
	// Above mostMildShare they are a quota's, even if they never come in a row.
	mostMildShare = 0.38
	// steadyAttempts are more than the first wave of a crowd.
	steadyAttempts = 40
	// headroom is how far above what was accepted the first rate lies.
	headroom = 1.25
	// remembered is how many attempts give the accepted rate where they come seldom.
	remembered = 16
)

// An onset watches a lane's rejections, and says when they call for a limit. A few are none.
type onset struct {
	excess float64
	// Of the last mildMemory attempts or so.
	attempts, rejections float64
	// background is their share of rejections before the excess began to grow, if that was steady.
	background float64
	// lastSecond counts the attempts that were not rejected, each fading by e a second.
	lastSecond float64
	last       [remembered]struct {
		at       time.Time
		rejected bool
	}
	// count numbers the latest attempt, and restarted the last that is of no more use.
	count, restarted int
}

func (o *onset) latest() time.Time { return o.last[o.count%remembered].at }

func (o *onset) restart() { o.excess, o.restarted = 0, o.count }

// relapsed reports whether most of the first attempts since the restart were rejected.
func (o *onset) relapsed() bool { return o.excess >= 1 && o.count-o.restarted < remembered }

func (o *onset) sent(now time.Time, number int) {
	const keep = 1 - 1.0/mildMemory
	o.attempts, o.rejections = o.attempts*keep+1, o.rejections*keep
	o.lastSecond = o.lastSecond*math.Exp(-now.Sub(o.latest()).Seconds()) + 1
	o.count = number
	o.last[number%remembered].at, o.last[number%remembered].rejected = now, false
}

// rejected counts a rejection that follows passed attempts which were not rejected.
func (o *onset) rejected(sent time.Time, number int, passed float64) {
	if o.excess <= passed*heavyShare && o.attempts > steadyAttempts {
		o.background = min(o.rejections/o.attempts, mostMildShare)
	}
	o.excess = min(max(0, o.excess-passed*heavyShare)+1-heavyShare, 2*heavyExcess)
	o.rejections++
	o.lastSecond = max(0, o.lastSecond-math.Exp(-o.latest().Sub(sent).Seconds()))
	if number > o.count-remembered {
		o.last[number%remembered].rejected = true
	}
}

// A firstGuess is the rate to begin with, or 0 for none, and the share of rejections that may be strays.
type firstGuess struct {
	rate, strays float64
	// heavy says that the rejections were too many for strays.
	heavy bool
}

func (o *onset) guess(knownStrays float64) firstGuess {
	share := o.rejections / o.attempts
	many := o.rejections >= mildRejections && share > knownStrays
	switch {
	case o.count-o.restarted < remembered/2:
	case o.excess >= heavyExcess || many && share > mostMildShare:
		return firstGuess{rate: headroom * o.accepted(), strays: max(usualStrays, o.background), heavy: true}
	case many:
		return firstGuess{rate: o.accepted() / (1 - share), strays: share}
	}
	return firstGuess{}
}

// accepted returns the rate that the provider was taking up to the last attempt that it took. The
// rejections since may be an outage or the end of a window, and say nothing of the rate.
func (o *onset) accepted() float64 {
	var passed float64
	var newest, oldest time.Time
	for back := range min(remembered, o.count-o.restarted) {
		attempt := o.last[(o.count-back)%remembered]
		oldest = attempt.at
		if attempt.rejected {
			continue
		}
		if passed++; newest.IsZero() {
			newest = attempt.at
		}
	}
	if passed == 0 {
		// All that is remembered was rejected, but a wave that was sent at once may have begun before it.
		if o.latest().Sub(oldest) > time.Second || o.lastSecond < 0.5 {
			return 0
		}
		return o.lastSecond
	}
	const longestFade = 5 // seconds, past which only rounding error is left
	lastSecond := o.lastSecond * math.Exp(min(o.latest().Sub(newest).Seconds(), longestFade))
	lately := passed / max(newest.Sub(oldest).Seconds(), 1)
	if passed < 3 {
		lately = passed / max(o.latest().Sub(oldest).Seconds(), 1)
	}
	if lastSecond < 3 { // too few to be a rate
		return lately
	}
	return max(lastSecond, lately)
}
