package sandbox

import (
	"math"
	"math/rand/v2"
	"time"
)

// A Spell is a stretch of time.
type Spell struct {
	// Start is counted from the making of the sandbox.
	Start time.Duration
	// Duration is how long it lasts. Zero is for ever.
	Duration time.Duration
}

func (s Spell) covers(now time.Duration) bool {
	return now >= s.Start && (s.Duration <= 0 || now-s.Start < s.Duration)
}

// WithLatencyTail draws the latency of each answer from a log-normal distribution. Its median is that
// of [WithLatency], and one in 100 takes longer than p99. It does nothing unless both are positive
// and p99 is the larger. The same seed gives the same times in the order of arrival.
func WithLatencyTail(p99 time.Duration, seed uint64) Option {
	return func(h *Handler) { h.brownout.p99, h.brownout.tail = p99, rand.New(rand.NewPCG(seed, 1)) }
}

// WithStalls makes that share of answers, from 0 to 1, take latency in place of the usual.
func WithStalls(rate float64, latency time.Duration, seed uint64) Option {
	return func(h *Handler) {
		h.brownout.stalls, h.brownout.stallLatency = chance{rate, rand.New(rand.NewPCG(seed, 2))}, latency
	}
}

// WithSlowSpell adds extra to the latency of the answers that are asked for during spell. It may be repeated.
func WithSlowSpell(spell Spell, extra time.Duration) Option {
	return func(h *Handler) { h.brownout.slowSpells = append(h.brownout.slowSpells, slowSpell{spell, extra}) }
}

// WithHang plays [FaultHang] for each request that arrives during spell. It may be repeated.
func WithHang(spell Spell) Option {
	return func(h *Handler) { h.brownout.hangs = append(h.brownout.hangs, spell) }
}

// WithCuts plays [FaultStreamTruncate] for that share of streams, from 0 to 1.
func WithCuts(rate float64, seed uint64) Option {
	return func(h *Handler) { h.brownout.cuts = chance{rate, rand.New(rand.NewPCG(seed, 3))} }
}

// A brownout is the ways in which a sandbox is unwell without refusing. Its handler's lock guards it.
type brownout struct {
	p99          time.Duration
	tail         *rand.Rand
	stalls, cuts chance
	stallLatency time.Duration
	slowSpells   []slowSpell
	hangs        []Spell
}

type slowSpell struct {
	Spell
	extra time.Duration
}

// A chance has its own dice, so that one option does not change where another strikes.
type chance struct {
	rate float64
	dice *rand.Rand
}

func (c chance) strikes() bool { return c.rate > 0 && c.dice.Float64() < c.rate }

// fault returns what befalls a request that arrives at now, or nothing.
func (b *brownout) fault(now time.Duration, streamed bool) Fault {
	for _, spell := range b.hangs {
		if spell.covers(now) {
			return FaultHang
		}
	}
	if streamed && b.cuts.strikes() {
		return FaultStreamTruncate
	}
	return ""
}

// latency returns that of an answer which is asked for at now.
func (b *brownout) latency(now, median time.Duration) time.Duration {
	latency := median
	if median > 0 && b.p99 > median {
		const deviationsToP99 = 2.326
		factor := math.Pow(float64(b.p99)/float64(median), b.tail.NormFloat64()/deviationsToP99)
		latency = time.Duration(float64(median) * factor)
	}
	if b.stalls.strikes() {
		latency = b.stallLatency
	}
	for _, spell := range b.slowSpells {
		if spell.covers(now) {
			latency += spell.extra
		}
	}
	return latency
}
