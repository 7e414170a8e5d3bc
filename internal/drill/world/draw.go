package world

import (
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

// A day has about usualCalls calls, within its shortest and longest length.
const (
	usualCalls              = 4000
	shortestDay, longestDay = 3 * time.Minute, 15 * time.Minute
)

type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool             { return d.Float64() < p }
func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// scale draws so that every doubling from low to high is as likely as any other.
func (d dice) scale(low, high float64) float64 {
	return math.Exp(d.between(math.Log(low), math.Log(high)))
}

// pick draws from options, each of which is as likely as it is frequent.
func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// Draw returns the world of seed.
func Draw(seed uint64) *World {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	w := &World{Seed: seed, Quota: drawQuota(d)}
	w.Callers = drawCallers(d, w.Quota.Rate)
	w.Length = min(max(seconds(usualCalls/w.demand()), shortestDay), longestDay).Round(time.Second)
	w.Faults = drawFaults(d, w.Length)
	if w.Quota.Unit != Unlimited && d.chance(1.0/3) {
		w.Limits = Limits{Given: true, Burst: d.chance(0.5), Shared: d.chance(0.5)}
	}
	w.Fallback = pick(d, Absent, Absent, Absent, Absent, Good, Good, Good, Good,
		Small, SmallPaced, Refusing, Refusing, Hanging, Hanging)
	return w
}

func drawQuota(d dice) Quota {
	q := Quota{
		Unit:    pick(d, Unlimited, Requests, Requests, Requests, Tokens, Tokens),
		Rate:    d.scale(1, 60),
		Depth:   pick(d, time.Second, 5*time.Second, time.Minute),
		Headers: pick(d, True, True, True, True, True, Untold, Untold, Untold, Untold, TooLow, TooHigh, Exhausted),
		Hints:   pick(d, True, True, Rounded, Rounded, Rounded, Untold, Untold, Untold, TooLow, TooHigh),
	}
	if q.Unit == Tokens { // a provider would refuse for good the many prompts that a second's tokens cannot hold
		q.Depth = max(q.Depth, 5*time.Second)
	}
	if d.chance(0.25) {
		q.Window, q.Depth = true, pick(d, 10*time.Second, time.Minute)
	}
	if d.chance(0.125) && q.Unit != Unlimited {
		q.Strangers = d.between(0.1, 0.6)
	}
	if d.chance(0.15) && q.Unit != Unlimited {
		q.Dip = d.between(0.3, 0.7)
	}
	return q
}

func drawCallers(d dice, rate float64) Callers {
	c := Callers{
		Load:      d.between(0.1, 3),
		Processes: pick(d, 1, int(d.scale(2, 51))),
		Leaving:   pick(d, Never, Deadline, Cancel),
		Answer:    seconds(d.scale(0.5, 20)).Round(100 * time.Millisecond),
		Spread:    d.between(0.1, 0.7),
	}
	patience := max(seconds(c.Answer.Seconds()*d.scale(3, 30)), 5*time.Second)
	if c.Leaving != Never {
		c.Patience = min(patience, 2*time.Minute).Round(time.Second)
	}
	if d.chance(0.3) {
		c.Timeout = max(8*c.Answer, 10*time.Second)
	}
	if d.chance(0.25) {
		c.Workers = int(math.Ceil(c.Load * rate * c.Answer.Seconds()))
		c.Processes = min(c.Processes, c.Workers)
	}
	if d.chance(0.2) {
		c.Huge = d.between(0.005, 0.03)
	}
	return c
}

func drawFaults(d dice, day time.Duration) (f Faults) {
	moment := func() time.Duration { return seconds(d.between(0, 0.7) * day.Seconds()).Round(time.Second) }
	if d.chance(0.3) {
		f.Stray429 = d.between(0.01, 0.3)
	}
	if d.chance(0.3) {
		f.Stray5xx = d.between(0.01, 0.3)
	}
	if d.chance(0.2) {
		f.Outage = Spell{moment(), seconds(d.scale(2, 90)).Round(time.Second)}
		f.OutageStatus = pick(d, http.StatusServiceUnavailable, http.StatusTooManyRequests)
	}
	if d.chance(0.1) {
		f.Hang = Spell{moment(), seconds(d.scale(10, 120)).Round(time.Second)}
	}
	if d.chance(0.15) {
		f.Alarm, f.AlarmAt = pick(d, DayLongHint, OverloadHint, EmptyQuota), moment()
	}
	if d.chance(0.2) {
		f.Culprit = pick(d, ModelDown, ModelSpent, RequestBad, RequestPoison, TenantRevoked, TenantSpent)
		f.CulpritShare = d.between(0.02, 0.3)
	}
	return f
}
