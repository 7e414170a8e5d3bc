package classify

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

// ApplyHeader adds to e what a response's header says. Of the wait hints the first positive one
// counts: retry-after-ms, Retry-After, the body's, and the reset of an exhausted quota.
func ApplyHeader(e *skyl.Error, header http.Header) {
	e.RequestID, e.RateLimit = cmp.Or(RequestID(header), e.RequestID), RateLimit(header)
	e.RetryAfter = cmp.Or(span(first(header, "Retry-After-Ms"), time.Millisecond), retryAfter(header), e.RetryAfter)
	if e.RetryAfter == 0 && errors.Is(e.Kind, skyl.ErrRateLimit) {
		for _, quota := range [...]skyl.Quota{e.RateLimit.Requests, e.RateLimit.Tokens, e.RateLimit.InputTokens, e.RateLimit.OutputTokens} {
			if quota.Remaining == 0 {
				e.RetryAfter = max(e.RetryAfter, quota.Reset)
			}
		}
	}
	// On a 200 the header was written before the failure was known.
	if should, err := strconv.ParseBool(first(header, "X-Should-Retry")); err == nil && e.StatusCode/100 != 2 {
		e.ShouldRetry = &should
	}
}

// RequestID returns the provider's id of the request.
func RequestID(header http.Header) string {
	return first(header, "X-Request-Id", "Request-Id", "Apim-Request-Id", "X-Amzn-Requestid")
}

// RateLimit returns the quotas that header reports.
func RateLimit(header http.Header) skyl.RateLimit {
	return skyl.RateLimit{
		Requests: cmp.Or(
			quota(header, "X-Ratelimit-Limit-Requests", "X-Ratelimit-Remaining-Requests", "X-Ratelimit-Reset-Requests", "X-Rate-Limit-Reset-Requests"),
			quota(header, "Anthropic-Ratelimit-Requests-Limit", "Anthropic-Ratelimit-Requests-Remaining", "Anthropic-Ratelimit-Requests-Reset")),
		Tokens: cmp.Or(
			quota(header, "X-Ratelimit-Limit-Tokens", "X-Ratelimit-Remaining-Tokens", "X-Ratelimit-Reset-Tokens", "X-Rate-Limit-Reset-Tokens"),
			quota(header, "Anthropic-Ratelimit-Tokens-Limit", "Anthropic-Ratelimit-Tokens-Remaining", "Anthropic-Ratelimit-Tokens-Reset")),
		InputTokens: quota(header,
			"Anthropic-Ratelimit-Input-Tokens-Limit", "Anthropic-Ratelimit-Input-Tokens-Remaining", "Anthropic-Ratelimit-Input-Tokens-Reset"),
		OutputTokens: quota(header,
			"Anthropic-Ratelimit-Output-Tokens-Limit", "Anthropic-Ratelimit-Output-Tokens-Remaining", "Anthropic-Ratelimit-Output-Tokens-Reset"),
	}
}

func quota(header http.Header, limitName, remainingName string, resetNames ...string) skyl.Quota {
	remaining, ok := count(first(header, remainingName))
	if !ok {
		return skyl.Quota{}
	}
	limit, _ := count(first(header, limitName))
	return skyl.Quota{Limit: limit, Remaining: remaining, Reset: reset(header, first(header, resetNames...))}
}

// count refuses the -1 that Azure sends for "unknown".
func count(text string) (int, bool) {
	if text == "" {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	return max(n, 0), err == nil && n >= 0
}

// reset reads a Go duration, bare seconds or an RFC 3339 time.
func reset(header http.Header, text string) time.Duration {
	switch {
	case strings.Contains(text, "T"):
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return until(header, at)
		}
	case strings.ContainsAny(text, "hms"):
		d, _ := time.ParseDuration(text)
		return max(d, 0)
	}
	return span(text, time.Second)
}

func retryAfter(header http.Header) time.Duration {
	text := first(header, "Retry-After")
	if seconds := span(text, time.Second); seconds > 0 || text == "" {
		return seconds
	}
	if at, err := http.ParseTime(text); err == nil {
		return until(header, at)
	}
	return 0
}

// until measures by the server's clock if ours is off by more than the Date header's coarseness.
func until(header http.Header, at time.Time) time.Duration {
	now := clock.Now()
	if sent, err := http.ParseTime(first(header, "Date")); err == nil && now.Sub(sent).Abs() > 2*time.Second {
		now = sent
	}
	return max(at.Sub(now), 0)
}

// span reads a number of units. It is 0 for anything but a positive finite number, and never overflows.
func span(text string, unit time.Duration) time.Duration {
	if text == "" {
		return 0
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return 0
	}
	if nanos := math.Round(number * float64(unit)); nanos < math.MaxInt64 {
		return time.Duration(nanos)
	}
	return math.MaxInt64
}

// first returns the first of the named headers that is present. Names are in canonical form.
func first(header http.Header, names ...string) string {
	for _, name := range names {
		if values := header[name]; len(values) > 0 {
			return strings.TrimSpace(values[0])
		}
	}
	return ""
}

// waitHint returns the hint in the body: a structured one, or as a last resort the message's.
func (f *failure) waitHint(text string) time.Duration {
	if f.retryDelay > 0 {
		return f.retryDelay
	}
	if wait := f.resetAt.Sub(clock.Now()); wait > 0 {
		return wait
	}
	match := patterns().waitHint.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	if wait, err := time.ParseDuration(match[1]); err == nil {
		return wait
	}
	units := map[string]time.Duration{"millisecond": time.Millisecond, "sec": time.Second, "min": time.Minute, "hour": time.Hour}
	return span(match[2], units[match[3]])
}
