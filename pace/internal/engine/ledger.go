package engine

import (
	"math"
	"time"
)

// What a quota counts.
const (
	requests = iota
	tokens
	inputTokens
	outputTokens
	Dimensions
)

// Amounts has a figure for each dimension.
type Amounts [Dimensions]float64

func (a Amounts) plus(b Amounts) Amounts {
	for d := range a {
		a[d] += b[d]
	}
	return a
}

func (a Amounts) minus(b Amounts) Amounts {
	for d := range a {
		a[d] -= b[d]
	}
	return a
}

// A Bucket is a token bucket that can be refunded and run into debt, which rate.Limiter cannot.
// With a Rate of 0 it limits nothing.
type Bucket struct {
	Rate        float64 // a second
	Size, Level float64
	// Life is the seconds left until the bucket is forgotten. 0 is for ever.
	Life float64
}

func (b *Bucket) advance(seconds float64) {
	if b.Life > 0 {
		if b.Life -= seconds; b.Life <= 0 {
			*b = Bucket{}
		}
	}
	b.Level = min(b.Level+b.Rate*seconds, b.Size)
}

// wait returns the seconds until cost can be taken, after ahead has been. What is larger than the
// bucket waits only for a full one.
func (b *Bucket) wait(ahead, cost float64) float64 {
	if b.Rate == 0 {
		return 0
	}
	wait := (ahead + min(cost, b.Size) - b.Level) / b.Rate
	if b.Life > 0 {
		return min(wait, b.Life)
	}
	return wait
}

// Where a ledger keeps its buckets. Bucket i counts dimension i % Dimensions.
const (
	firstGiven    = 0              // the user's limits
	firstReported = Dimensions     // the provider's, from its headers
	learnedRate   = 2 * Dimensions // requests, from 429s
	Buckets       = learnedRate + 1
)

// learnedBurst is the seconds of the learned rate that may go at once: enough to absorb late timers.
const learnedBurst = 0.05

// A ledger is the accounts of one quota. It decides nothing, and only applies each [Change].
type ledger struct {
	buckets   [Buckets]Bucket
	spent     Amounts // all that was ever reserved
	lastHeard float64 // spent[requests] at the latest attempt whose headers were applied
	holdUntil time.Time
	updated   time.Time
}

// A Change is what attempts have taught about a quota.
type Change struct {
	// Refund is what was reserved less what was used.
	Refund Amounts
	Report *Report
	// The learned rate becomes (rate + RateAdd) × e^RateGrowth, and is kept for RateLife.
	RateAdd, RateGrowth float64
	RateLife            time.Duration
	// Rejected gives the attempt's turn at the learned rate back, since the provider did not count it.
	Rejected  bool
	HoldUntil time.Time
}

// A Report is the provider's own account of its quota when it received an attempt.
type Report struct {
	Buckets [Dimensions]Bucket
	At      time.Time
	Spent   Amounts // the ledger's, with that attempt
}

func (l *ledger) advance(now time.Time) {
	seconds := max(0, now.Sub(l.updated).Seconds())
	for i := range l.buckets {
		l.buckets[i].advance(seconds)
	}
	l.updated = now
}

// setGiven sets the user's limits to a share of whole.
func (l *ledger) setGiven(whole [Dimensions]Bucket, share float64) {
	for d, limit := range whole {
		b := &l.buckets[firstGiven+d]
		b.Rate, b.Size = limit.Rate*share, max(limit.Size*share, min(limit.Size, 1))
	}
}

func (l *ledger) held() time.Duration { return max(0, l.holdUntil.Sub(l.updated)) }

func (l *ledger) wait(ahead, cost Amounts) time.Duration {
	wait, held := 0.0, l.held().Seconds()
	for i := range l.buckets {
		b, d := &l.buckets[i], i%Dimensions
		// A hold refills a bucket only up to its size.
		afterHold := *b
		afterHold.advance(held)
		wait = max(wait, afterHold.wait(ahead[d], cost[d]))
	}
	return l.held() + duration(wait)
}

func (l *ledger) take(cost Amounts) {
	for i := range l.buckets {
		if b := &l.buckets[i]; b.Rate > 0 {
			b.Level -= cost[i%Dimensions]
		}
	}
	l.spent = l.spent.plus(cost)
}

func (l *ledger) apply(c Change) {
	for d, refund := range c.Refund {
		if b := &l.buckets[firstGiven+d]; b.Rate > 0 {
			b.Level = min(b.Level+refund, b.Size)
		}
	}
	if r := c.Report; r != nil && r.Spent[requests] > l.lastHeard {
		l.lastHeard = r.Spent[requests]
		for d, b := range r.Buckets {
			if b.Rate > 0 {
				// The report is as old as its attempt, and knows nothing of those admitted since.
				refilled := b.Rate * l.updated.Sub(r.At).Seconds()
				b.Level = min(b.Level+refilled-(l.spent[d]-r.Spent[d]), b.Size)
				l.buckets[firstReported+d] = b
			}
		}
	}
	if c.RateLife > 0 {
		l.setLearned(c)
	}
	if c.HoldUntil.After(l.holdUntil) {
		l.holdUntil = c.HoldUntil
	}
}

func (l *ledger) setLearned(c Change) {
	b := &l.buckets[learnedRate]
	rate := (b.Rate + c.RateAdd) * math.Exp(c.RateGrowth)
	if rate < minLearnedRate/2 {
		*b = Bucket{}
		return
	}
	if c.Rejected {
		b.Level = min(b.Level+1, max(b.Level, 1))
	}
	b.Rate, b.Size, b.Life = rate, max(1, rate*learnedBurst), max(b.Life, c.RateLife.Seconds())
}

// duration converts seconds. It drops what is only rounding error, and cannot overflow.
func duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	if seconds < 1e-9 {
		return 0
	}
	return time.Duration(math.Ceil(min(seconds, century) * 1e9))
}
