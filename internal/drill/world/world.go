// Package world judges skyl's protections on days that nobody listed. A seed draws a world: a quota,
// faults, callers and a fallback. The same calls then run with plain retries and with each
// protection, and a protection must not do worse.
package world

import (
	"math"
	"time"
)

// A World is one day at a provider.
type World struct {
	// Brownout is nil in the worlds that judge the pacer and failover.
	Brownout *Brownout
	Seed     uint64
	// Length is how long calls keep arriving. A fixed list has as many calls as that would bring.
	Length   time.Duration
	Quota    Quota
	Faults   Faults
	Callers  Callers
	Limits   Limits
	Fallback Fallback
}

// A Unit is what a quota counts.
type Unit string

// The units.
const (
	Unlimited Unit = "none"
	Requests  Unit = "requests"
	Tokens    Unit = "tokens"
)

// A Telling is what the provider says of its quota, in headers or in wait hints.
type Telling string

// The tellings. Rounded is for hints, and Exhausted for headers, which then always show nothing left.
const (
	Untold    Telling = "no"
	True      Telling = "true"
	Rounded   Telling = "rounded"
	TooLow    Telling = "too low"
	TooHigh   Telling = "too high"
	Exhausted Telling = "always exhausted"
)

// A Quota is the primary provider's limit.
type Quota struct {
	Unit Unit
	// Rate is in calls of the mean size a second. With no limit it only scales the load.
	Rate float64
	// Depth is the size of the bucket, or with Window the length of a fixed window.
	Depth  time.Duration
	Window bool
	// Strangers is the share of the quota that others ask for. They compete for it call by call.
	Strangers float64
	// Dip, if not 0, is the share of the quota that is left during the middle third of the day.
	Dip            float64
	Headers, Hints Telling
}

// A Spell is a stretch of the day. The zero value is none.
type Spell struct{ Start, Length time.Duration }

func (s Spell) covers(at time.Duration) bool { return at >= s.Start && at < s.Start+s.Length }

// An Alarm is one wrong signal from a provider that is well.
type Alarm string

// The alarms.
const (
	DayLongHint  Alarm = "a 429 with a hint of a day"
	OverloadHint Alarm = "a 503 with a hint of two minutes"
	EmptyQuota   Alarm = "a header with limit 1 and nothing remaining"
)

// A Culprit is the part of the traffic that always fails.
type Culprit string

// The culprits.
const (
	ModelDown     Culprit = "a model that is down"
	ModelSpent    Culprit = "a model whose daily quota is spent"
	RequestBad    Culprit = "a request that gets a 400 with a hint"
	RequestPoison Culprit = "a request that gets a 500"
	TenantRevoked Culprit = "a tenant with a revoked key"
	TenantSpent   Culprit = "a tenant over its quota"
)

// Faults are what else goes wrong at the primary provider.
type Faults struct {
	// Stray429 and Stray5xx are the shares of attempts that fail at any rate.
	Stray429, Stray5xx float64
	Outage             Spell
	OutageStatus       int
	Hang               Spell
	Alarm              Alarm
	AlarmAt            time.Duration
	Culprit            Culprit
	CulpritShare       float64
}

// A Leaving is how a caller stops waiting.
type Leaving string

// The leavings.
const (
	Never    Leaving = "never"
	Deadline Leaving = "at a deadline"
	Cancel   Leaving = "by cancelling"
)

// Callers are the load.
type Callers struct {
	// Load is the demand as a multiple of the quota.
	Load float64
	// Workers go through a fixed list. With none, calls arrive at random whatever became of others.
	Workers   int
	Processes int
	Leaving   Leaving
	Patience  time.Duration
	// Timeout bounds each attempt. Zero is the client's default.
	Timeout time.Duration
	// Answer is the median time of an answer, and Spread the deviation of its logarithm.
	Answer time.Duration
	Spread float64
	// Huge is the share of prompts that are some fifty times the usual size.
	Huge float64
}

// Limits say what the pacers are told of the quota.
type Limits struct {
	Given bool
	// Burst says that its depth is given too.
	Burst bool
	// Shared says that the processes use one pacer, as they would through Redis. Otherwise each
	// has its own, and takes a given limit for its own.
	Shared bool
}

// A Fallback is the second provider.
type Fallback string

// The fallbacks.
const (
	Absent     Fallback = "absent"
	Good       Fallback = "good"
	Small      Fallback = "small"
	SmallPaced Fallback = "small, with a pacer"
	Refusing   Fallback = "refusing"
	Hanging    Fallback = "hanging"
)

// Overloaded reports whether the calls that could succeed ask for more than the quota gives in the day.
func (w *World) Overloaded() bool {
	wanted := w.Callers.Load * (1 - w.Faults.CulpritShare)
	if w.Callers.Workers > 0 {
		meanAnswer := w.Callers.Answer.Seconds() * math.Exp(w.Callers.Spread*w.Callers.Spread/2)
		wanted = float64(w.Callers.Workers) / meanAnswer / w.Quota.Rate
	}
	return w.Quota.Unit != Unlimited && wanted > 1+w.Quota.Depth.Seconds()/w.Length.Seconds()
}

func (w *World) demand() float64 { return w.Callers.Load * w.Quota.Rate }
