package engine

import (
	"time"

	"github.com/skyl-go/skyl"
)

const (
	// firstReportGap is how soon headers that hold callers back are checked, and longestReportGap how seldom.
	firstReportGap, longestReportGap = 2 * time.Second, 2 * time.Minute
	// maxReportLife is the longest that a report is believed.
	maxReportLife = 10 * time.Minute
)

// A report is the provider's own account of its quota, from the rate-limit headers of its latest response.
type report struct {
	doubt
	accounts Accounts
	limits   [Dimensions]int
	expires  time.Time
	// heard is the number of the attempt that brought it.
	heard int
	// sent is all that the lane has sent, less what was turned away.
	sent Amounts
	// lastBlocked is when it last held a caller back.
	lastBlocked, lastTaken time.Time
}

func quotasOf(r *skyl.RateLimit) [Dimensions]skyl.Quota {
	return [...]skyl.Quota{r.Requests, r.Tokens, r.InputTokens, r.OutputTokens}
}

func (r *report) advance(now time.Time, elapsed time.Duration) {
	if !now.Before(r.expires) {
		r.accounts = Accounts{}
	}
	r.accounts.refill(elapsed)
}

// wait returns the time until the report allows cost, and until the next scout if that is sooner.
func (r *report) wait(now time.Time, cost Amounts, longestGap time.Duration) (allowed, scout time.Duration) {
	allowed = min(r.accounts.wait(Amounts{}, cost), max(0, r.expires.Sub(now)))
	if allowed == 0 {
		return 0, 0
	}
	if now.Sub(r.lastBlocked) > recordLife || r.gap == 0 {
		r.doubt = doubt{gap: firstReportGap, last: now}
	}
	r.lastBlocked = now
	scout = r.due(now, longestGap)
	// A scout right behind an ordinary attempt cannot pass on what the headers rounded off.
	if scout == 0 && allowed < r.gap && r.lastTaken.Before(r.last.Add(min(r.gap, longestGap))) {
		return allowed, allowed
	}
	return allowed, scout
}

// take counts an attempt. A scout is not charged, since it goes on top of what the report allows.
func (r *report) take(t *ticket) {
	if t.scouting != &r.doubt {
		r.lastTaken = t.admitted
		r.accounts.take(t.cost)
		r.sent = r.sent.plus(t.cost)
	}
	t.sent = r.sent
}

func (r *report) finish(now time.Time, t *ticket, o *skyl.Outcome) {
	if wasTurnedAway(o) && t.scouting != &r.doubt {
		r.accounts.settle(t.cost, t.cost)
		r.sent, t.sent = r.sent.minus(t.cost), t.sent.minus(t.cost)
	}
	accounts, limits := readHeaders(&o.RateLimit)
	// An answer with no headers ends an earlier report, but many errors have none.
	if t.number < r.heard || !accounts.limited() && o.Err != nil {
		return
	}
	for d := range accounts {
		// The report is as old as its attempt, and knows nothing of those admitted since.
		b := &accounts[d]
		b.spent = max(0, b.spent+max(0, r.sent[d]-t.sent[d])-b.Rate*now.Sub(t.admitted).Seconds())
	}
	if limits != r.limits {
		r.gap = min(r.gap, firstReportGap)
	}
	r.accounts, r.limits, r.heard = accounts, limits, t.number
	r.expires = now.Add(min(maxHold(o), maxReportLife))
}

func readHeaders(headers *skyl.RateLimit) (accounts Accounts, limits [Dimensions]int) {
	for d, q := range quotasOf(headers) {
		if q.Limit <= 0 {
			continue
		}
		limit, remaining := float64(q.Limit), float64(min(max(0, q.Remaining), q.Limit))
		b := Bucket{Rate: limit / 60, Size: limit}
		switch {
		case q.Reset > time.Minute+time.Second && remaining < limit: // the limit is for an hour or a day
			b.Rate = (limit - remaining) / q.Reset.Seconds()
		case q.Reset > 0: // it may be enforced over less than a minute
			b.Size = min(limit, max(1, remaining+b.Rate*q.Reset.Seconds()))
		}
		b.spent = b.Size - remaining
		accounts[d], limits[d] = b, q.Limit
	}
	return accounts, limits
}

func maxHold(o *skyl.Outcome) time.Duration {
	if o.MaxHold <= 0 {
		return skyl.DefaultRetryAfterCap
	}
	return o.MaxHold
}
