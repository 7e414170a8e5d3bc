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

func (a Amounts) times(factor float64) Amounts {
	for d := range a {
		a[d] *= factor
	}
	return a
}

func (a Amounts) minus(b Amounts) Amounts { return a.plus(b.times(-1)) }

// dwarfs is how many times larger one request must be than another for the smaller to go ahead of it.
const dwarfs = 4

// A Bucket is a token bucket that can be refunded and run into debt, which rate.Limiter cannot.
// With a Rate of 0 it limits nothing. book.lua does the same sums for a fleet.
type Bucket struct {
	Rate float64 // a second
	Size float64
	// Elastic says that Size is only a default. A request that is larger is then a loan, which the
	// refill pays back last and which much smaller requests do not wait for.
	Elastic bool

	spent        float64
	loan, lentTo float64 // the part of spent that is lent, and the cost of the request that took it
}

func (b *Bucket) refund(amount float64) {
	b.spent = max(0, b.spent-amount)
	b.loan = min(b.loan, b.spent)
}

// settle is refund for a request that had reserved that much.
func (b *Bucket) settle(reserved, unused float64) {
	if reserved > b.Size && !b.passesLoan(reserved) && b.loan > 0 {
		b.loan = max(0, b.loan-unused)
	}
	b.refund(unused)
}

func (b *Bucket) passesLoan(cost float64) bool { return b.loan > 0 && cost*dwarfs <= b.lentTo }

// wait returns the seconds until cost can be taken, after ahead has been. What is larger than the
// bucket waits only for a full one.
func (b *Bucket) wait(ahead, cost float64) float64 {
	if b.Rate == 0 {
		return 0
	}
	owed := b.spent
	if b.passesLoan(cost) {
		owed -= b.loan
	}
	return (owed + ahead + min(cost, b.Size) - b.Size) / b.Rate
}

func (b *Bucket) take(cost float64) {
	if b.Rate == 0 {
		return
	}
	if b.Elastic && cost > b.Size && !b.passesLoan(cost) {
		b.loan, b.lentTo = b.loan+cost, cost
	}
	b.spent += cost
}

// Accounts has a bucket for each dimension.
type Accounts [Dimensions]Bucket

func (a *Accounts) limited() bool {
	for d := range a {
		if a[d].Rate > 0 {
			return true
		}
	}
	return false
}

func (a *Accounts) full() bool {
	for d := range a {
		if a[d].spent > 0 {
			return false
		}
	}
	return true
}

func (a *Accounts) refill(elapsed time.Duration) {
	for d := range a {
		a[d].refund(a[d].Rate * max(0, elapsed.Seconds()))
	}
}

func (a *Accounts) wait(ahead, cost Amounts) time.Duration {
	seconds := 0.0
	for d := range a {
		seconds = max(seconds, a[d].wait(ahead[d], cost[d]))
	}
	return duration(seconds)
}

func (a *Accounts) take(cost Amounts) {
	for d := range a {
		a[d].take(cost[d])
	}
}

func (a *Accounts) settle(reserved, unused Amounts) {
	for d := range a {
		if a[d].Rate > 0 {
			a[d].settle(reserved[d], unused[d])
		}
	}
}

// stiffen makes the buckets lend no more.
func (a *Accounts) stiffen() {
	for d := range a {
		a[d].Elastic = false
	}
}

// countsTokens reports whether a short prompt may be admitted where a long one is not.
func (a *Accounts) countsTokens() bool {
	for d := tokens; d < Dimensions; d++ {
		if b := &a[d]; b.Rate > 0 && b.spent >= b.Size/2 {
			return true
		}
	}
	return false
}

// lacksTokensFor reports whether cost takes longer to refill in tokens than in requests.
func (a *Accounts) lacksTokensFor(cost Amounts) bool {
	seconds := func(d int) float64 {
		if a[d].Rate == 0 {
			return 0
		}
		return cost[d] / a[d].Rate
	}
	return max(seconds(tokens), seconds(inputTokens), seconds(outputTokens)) > seconds(requests)
}

// never is a wait that nothing but an event will end.
const never = 100 * 365 * 24 * time.Hour

// duration converts seconds. It drops what is only rounding error, and cannot overflow.
func duration(seconds float64) time.Duration {
	if seconds < 1e-9 {
		return 0
	}
	return time.Duration(math.Ceil(min(seconds, never.Seconds()) * 1e9))
}
