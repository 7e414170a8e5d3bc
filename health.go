package skyl

import (
	"cmp"
	"slices"
	"time"

	"github.com/skyl-go/skyl/internal/health"
)

// A TargetHealth is what a client knows of one model of one deployment, as a call with no
// [Request.Scope] finds it.
type TargetHealth struct {
	// Provider is the provider's name, so give each replica its own. Model is empty for a target
	// that takes the request's and has had no call.
	Provider string
	Model    string
	// Skipped says that calls go elsewhere if they can. A client's only target is tried all the same.
	Skipped bool
	// Reason says why it is skipped.
	Reason SkipReason
	// Since is when it was skipped or restored, or else first called. It is zero before any call.
	Since time.Time
	// ErrorShare is the share of its last 50 attempts or so that failed, from 0 to 1. Faults of the
	// request and cancellations do not count.
	ErrorShare float64
	// FirstContent is the recent mean time to a stream's first content, and AnswerTime that to a whole
	// answer of [Client.Complete]. Each is 0 until there has been one.
	FirstContent time.Duration
	AnswerTime   time.Duration
	// HeldUntil is the end of a wait that the provider has asked for, or zero.
	HeldUntil time.Time
}

// A SkipReason says why a target is skipped. Later releases may add reasons.
type SkipReason string

// The reasons. The zero value is that of a target which is not skipped.
const (
	SkipFailing  SkipReason = "failing"  // server errors, timeouts, or broken connections or streams
	SkipHanging  SkipReason = "hanging"  // attempts go unanswered
	SkipSlow     SkipReason = "slow"     // it keeps losing to hedges
	SkipRefusing SkipReason = "refusing" // its key or quota is refused
)

var skipReasons = map[health.Cause]SkipReason{
	health.Failing: SkipFailing, health.Hanging: SkipHanging, health.Slow: SkipSlow, health.Refusing: SkipRefusing,
}

// Health describes every deployment and model that has been asked for an answer, by c or by a client
// that shares its health through [Client.With], and each of c's targets that has not. They are sorted
// by provider and model.
func (c *Client) Health() []TargetHealth {
	statuses := c.health.Statuses()
	for _, t := range c.targets {
		isKnown := func(s health.Status) bool {
			return s.Deployment == t.deployment && (t.Model == "" || s.Model == t.Model)
		}
		if !slices.ContainsFunc(statuses, isKnown) {
			statuses = append(statuses, health.Status{Deployment: t.deployment, Provider: t.name, Model: t.Model})
		}
	}
	all := make([]TargetHealth, len(statuses))
	for i, s := range statuses {
		all[i] = TargetHealth{
			Provider: s.Provider, Model: s.Model,
			Skipped: s.Cause != health.NoCause, Reason: skipReasons[s.Cause], Since: s.Since,
			ErrorShare: s.ErrorShare, FirstContent: s.FirstContent, AnswerTime: s.Whole, HeldUntil: s.HeldUntil,
		}
	}
	slices.SortFunc(all, func(a, b TargetHealth) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model), a.Since.Compare(b.Since))
	})
	return all
}
