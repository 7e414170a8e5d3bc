package world

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/skyl-go/skyl"
)

// A limiter enforces a [Quota]. It is written apart from the sandbox's and from the pacer, so that
// it cannot share a mistake with what it judges. Its times count from the start of the day.
type limiter struct {
	Quota
	day      time.Duration
	callCost float64 // of the mean call, in the quota's unit
	phase    time.Duration

	spent        float64
	at           time.Duration
	strangers    dice
	nextStranger time.Duration
}

func newLimiter(w *World, q Quota, meanTokens float64) *limiter {
	l := &limiter{Quota: q, day: w.Length, callCost: 1, strangers: dice{rand.New(rand.NewPCG(w.Seed, 2))}}
	if q.Unit == Tokens {
		l.callCost = meanTokens
	}
	l.phase = seconds(l.strangers.between(0, q.Depth.Seconds()))
	return l
}

// rate is in the quota's unit a second.
func (l *limiter) rate() float64 {
	if l.Dip > 0 && l.at >= l.day/3 && l.at < l.day*2/3 {
		return l.Dip * l.Rate * l.callCost
	}
	return l.Rate * l.callCost
}

func (l *limiter) size() float64 { return max(l.rate()*l.Depth.Seconds(), l.callCost) }

func (l *limiter) advance(to time.Duration) {
	for l.Strangers > 0 && l.nextStranger <= to {
		l.refill(l.nextStranger)
		l.take(l.callCost)
		l.nextStranger += seconds(l.strangers.ExpFloat64() / (l.Strangers * l.Rate))
	}
	l.refill(to)
}

func (l *limiter) refill(to time.Duration) {
	elapsed := to - l.at
	if l.Window {
		elapsed = (to + l.phase).Truncate(l.Depth) - (l.at + l.phase).Truncate(l.Depth)
	}
	l.spent, l.at = max(0, l.spent-elapsed.Seconds()*l.rate()), to
}

// take charges cost and returns 0, or returns the wait until it could. What is larger than the
// bucket passes when that is full.
func (l *limiter) take(cost float64) (wait time.Duration) {
	if l.Unit == Unlimited {
		return 0
	}
	if wait = l.until(l.spent + min(cost, l.size()) - l.size()); wait == 0 {
		l.spent += cost
	}
	return wait
}

func (l *limiter) costOf(c *call) float64 {
	if l.Unit == Tokens {
		return float64(c.tokens + answerTokens)
	}
	return 1
}

// until returns how long it takes to regain amount.
func (l *limiter) until(amount float64) time.Duration {
	const rounding = 1e-6
	if amount <= rounding {
		return 0
	}
	wait := seconds(amount/l.rate()) + 1
	if l.Window {
		windows := math.Ceil(amount/(l.rate()*l.Depth.Seconds()) - rounding)
		return time.Duration(windows)*l.Depth - (l.at+l.phase)%l.Depth
	}
	return wait
}

func (l *limiter) headers() (headers skyl.RateLimit) {
	q := skyl.Quota{Limit: int(math.Ceil(60 * l.rate())), Remaining: int(max(0, l.size()-l.spent)), Reset: l.until(l.spent)}
	switch l.Headers {
	case TooLow:
		q.Limit, q.Remaining = max(1, q.Limit/10), q.Remaining/10
	case TooHigh:
		q.Limit, q.Remaining = q.Limit*10, q.Limit*9+q.Remaining
	case Exhausted:
		q.Limit, q.Remaining, q.Reset = max(1, q.Limit/2), 0, time.Minute
	case Untold:
		return headers
	case True, Rounded:
		if l.Unit == Unlimited {
			return headers
		}
	}
	if l.Unit == Tokens {
		return skyl.RateLimit{Tokens: q}
	}
	return skyl.RateLimit{Requests: q}
}

// hint returns what the provider says of a wait.
func (l *limiter) hint(wait time.Duration) time.Duration {
	switch l.Hints {
	case True:
		return wait
	case Rounded:
		return (wait + time.Second - 1).Truncate(time.Second)
	case TooLow:
		return wait/10 + time.Millisecond
	case TooHigh:
		return wait + 20*time.Second
	default:
		return 0
	}
}
