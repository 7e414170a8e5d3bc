package sandbox

import (
	"math/rand/v2"
	"time"
)

// An Option configures a sandbox.
type Option func(*Handler)

// WithKey sets the API key in place of [Key]. With "" every key is accepted, and none. Signatures
// depend on it, so sandboxes with different keys refuse each other's.
func WithKey(key string) Option { return func(h *Handler) { h.key = key } }

// WithQuota limits requests and tokens. [Handler.SetQuota] changes the limits later.
func WithQuota(quota Quota) Option { return func(h *Handler) { h.SetQuota(quota) } }

// An Outage is a time in which every request fails.
type Outage struct {
	// Start is counted from the making of the sandbox.
	Start time.Duration
	// Duration is how long it lasts. Zero is for ever.
	Duration time.Duration
	// Status is the HTTP status. Zero is 503.
	Status int
	// RetryAfter asks each caller to wait until the outage ends.
	RetryAfter bool
}

// WithOutage adds an outage. It may be repeated.
func WithOutage(outage Outage) Option {
	return func(h *Handler) { h.outages = append(h.outages, outage) }
}

// WithFaultRate fails that share of requests, from 0 to 1, with a 500, 502 or 503. The same seed
// fails the same places in the order of arrival.
func WithFaultRate(rate float64, seed uint64) Option {
	return func(h *Handler) { h.faultRate, h.random = rate, rand.New(rand.NewPCG(seed, seed)) }
}

// WithLatency delays the first byte of each answer by success, and each error by rejection.
// A request is judged when it arrives. Both are 0 by default.
func WithLatency(success, rejection time.Duration) Option {
	return func(h *Handler) { h.successLatency, h.rejectionLatency = success, rejection }
}

// WithRecordLimit sets how many requests [Handler.Requests] keeps. The default is 1,000; 0 keeps none.
func WithRecordLimit(requests int) Option { return func(h *Handler) { h.record.limit = requests } }

// WithLog calls log with each request as soon as it is judged, concurrently and before any latency.
func WithLog(log func(Request)) Option { return func(h *Handler) { h.log = log } }
