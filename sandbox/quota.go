package sandbox

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/serve"
)

// A Quota limits answers and embeddings, over all models and protocols. A limit of 0 is none.
// A request is charged its whole usage when it arrives, and one that is refused costs nothing.
type Quota struct {
	RequestsPerMinute int
	// TokensPerMinute counts input and output together.
	TokensPerMinute       int
	InputTokensPerMinute  int
	OutputTokensPerMinute int

	// RequestBurst and TokenBurst are the sizes of the buckets, which start full and refill evenly.
	// Zero is a minute's worth. A request larger than its bucket passes when the bucket is full.
	RequestBurst int
	TokenBurst   int
	// FixedWindow, if positive, replaces the buckets with windows of that length, counted from the
	// making of the sandbox. Each allows its share of the limit.
	FixedWindow time.Duration

	// NoHeaders leaves the rate-limit headers out. Gemini never has any.
	NoHeaders bool
	// NoRetryAfter leaves the wait hint out of a 429.
	NoRetryAfter bool
	// WholeSeconds rounds the wait hint up to seconds, which Messages always does.
	WholeSeconds bool
}

// SetQuota replaces the quota. What was spent stays spent.
func (h *Handler) SetQuota(quota Quota) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limiter.set(quota, clock.Since(h.started))
}

// A limiter enforces a Quota. Its times are counted from the making of the sandbox.
type limiter struct {
	quota   Quota
	buckets [4]bucket // as in bucketNames
	at      time.Duration
}

var bucketNames = [...]string{"requests", "tokens", "input tokens", "output tokens"}

type bucket struct {
	perMinute   int
	size, spent float64
}

// slack forgives rounding, so that a caller at exactly the rate is never refused.
const slack = 1e-6

func (l *limiter) set(q Quota, now time.Duration) {
	l.advance(now)
	l.quota = q
	bursts := [...]int{q.RequestBurst, q.TokenBurst, q.TokenBurst, q.TokenBurst}
	for i, perMinute := range [...]int{q.RequestsPerMinute, q.TokensPerMinute, q.InputTokensPerMinute, q.OutputTokensPerMinute} {
		b := &l.buckets[i]
		b.perMinute, b.size = max(perMinute, 0), float64(perMinute)
		if q.FixedWindow > 0 {
			b.size *= q.FixedWindow.Minutes()
		} else if bursts[i] > 0 {
			b.size = float64(bursts[i])
		}
		b.spent = max(min(b.spent, b.size), 0)
	}
}

func (l *limiter) advance(now time.Duration) {
	window := l.quota.FixedWindow
	for i := range l.buckets {
		b := &l.buckets[i]
		refill := (now - l.at).Minutes() * float64(b.perMinute)
		if window > 0 {
			refill = float64(now/window-l.at/window) * b.size
		}
		b.spent = max(b.spent-refill, 0)
	}
	l.at = now
}

// until returns how long it takes b to regain amount.
func (l *limiter) until(b *bucket, amount float64) time.Duration {
	if amount <= slack {
		return 0
	}
	if window := l.quota.FixedWindow; window > 0 {
		return time.Duration(math.Ceil(amount/b.size-slack))*window - l.at%window
	}
	return time.Duration(math.Ceil(amount / float64(b.perMinute) * float64(time.Minute)))
}

// take charges one request, or says why not.
func (l *limiter) take(usage skyl.Usage, now time.Duration) *serve.Error {
	l.advance(now)
	costs := [...]int{1, usage.TotalTokens(), usage.InputTokens, usage.OutputTokens}
	wait, exhausted := time.Duration(0), ""
	for i, cost := range costs {
		b := &l.buckets[i]
		if b.perMinute == 0 {
			continue
		}
		if cost > b.perMinute {
			message := fmt.Sprintf("Request too large for the quota of %s per minute: Limit %d, Requested %d.", bucketNames[i], b.perMinute, cost)
			return &serve.Error{Status: http.StatusTooManyRequests, Kind: skyl.ErrRateLimit, Message: message}
		}
		if d := l.until(b, b.spent+min(float64(cost), b.size)-b.size); d > wait {
			wait, exhausted = d, bucketNames[i]
		}
	}
	if wait > 0 {
		e := &serve.Error{Status: http.StatusTooManyRequests, Kind: skyl.ErrRateLimit, Message: "Rate limit reached for " + exhausted + " per minute."}
		if l.quota.WholeSeconds {
			wait = wholeSeconds(wait)
		}
		if !l.quota.NoRetryAfter {
			e.RetryAfter = wait
		}
		return e
	}
	for i, cost := range costs {
		if b := &l.buckets[i]; b.perMinute > 0 {
			b.spent += float64(cost)
		}
	}
	return nil
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

// report returns what the headers say after take.
func (l *limiter) report() skyl.RateLimit {
	var quotas [4]skyl.Quota
	for i := range l.buckets {
		if b := &l.buckets[i]; b.perMinute > 0 && !l.quota.NoHeaders {
			quotas[i] = skyl.Quota{Limit: b.perMinute, Remaining: int(max(b.size-b.spent+slack, 0)), Reset: l.until(b, b.spent)}
		}
	}
	return skyl.RateLimit{Requests: quotas[0], Tokens: quotas[1], InputTokens: quotas[2], OutputTokens: quotas[3]}
}
