package engine

import (
	"context"
	"errors"
	"time"

	"github.com/skyl-go/skyl"
)

const (
	// firstOutputGuess stands in for the length of an answer until one has been seen.
	firstOutputGuess = 1024
	outputSmoothing  = 0.1
	// A report is believed for at most this long.
	maxReportLife = 10 * time.Minute
)

// An estimator prices attempts. MaxTokens is often a hundred times the real answer, so it only
// caps the mean of recent answers.
type estimator struct {
	meanOutput float64
	informed   bool
}

func (e *estimator) cost(a skyl.Admission) Amounts {
	input, output := float64(max(0, a.InputTokens)), e.meanOutput
	if a.OutputTokens > 0 {
		if !e.informed {
			output = firstOutputGuess
		}
		output = min(output, float64(a.OutputTokens))
	}
	return Amounts{requests: 1, tokens: input + output, inputTokens: input, outputTokens: output}
}

// settle returns the part of reserved that the attempt did not use. It is negative if it used more.
func (e *estimator) settle(reserved Amounts, o skyl.Outcome) Amounts {
	if o.Usage == (skyl.Usage{}) && mayHaveRun(o.Err) {
		return Amounts{}
	}
	input, output := float64(max(0, o.Usage.InputTokens)), float64(max(0, o.Usage.OutputTokens))
	if o.Err == nil {
		if !e.informed {
			e.meanOutput, e.informed = output, true
		}
		e.meanOutput += (output - e.meanOutput) * outputSmoothing
	}
	uncached := max(0, input-float64(max(0, o.Usage.CacheReadTokens)))
	return reserved.minus(Amounts{requests: 1, tokens: input + output, inputTokens: uncached, outputTokens: output})
}

// mayHaveRun reports whether the provider may have counted the tokens of an attempt that ended with err.
func mayHaveRun(err error) bool {
	for _, kind := range [...]error{skyl.ErrTimeout, skyl.ErrConnection, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return err == nil
}

// readReport turns the rate-limit headers of t's attempt into buckets, or returns nil if it had none.
func readReport(t *ticket, o skyl.Outcome) *Report {
	var buckets [Dimensions]Bucket
	life := min(maxHold(o), maxReportLife).Seconds()
	for d, q := range [Dimensions]skyl.Quota{o.RateLimit.Requests, o.RateLimit.Tokens, o.RateLimit.InputTokens, o.RateLimit.OutputTokens} {
		if q.Limit <= 0 {
			continue
		}
		limit, remaining := float64(q.Limit), float64(min(max(0, q.Remaining), q.Limit))
		b := Bucket{Rate: limit / 60, Size: limit, Level: remaining, Life: life}
		switch {
		case q.Reset > time.Minute+time.Second && remaining < limit: // the limit is for an hour or a day
			b.Rate = (limit - remaining) / q.Reset.Seconds()
		case q.Reset > 0: // it may be enforced over less than a minute
			b.Size = min(limit, max(1, remaining+b.Rate*q.Reset.Seconds()))
		}
		buckets[d] = b
	}
	if buckets == [Dimensions]Bucket{} {
		return nil
	}
	return &Report{Buckets: buckets, At: t.admitted, Spent: t.spent}
}

func maxHold(o skyl.Outcome) time.Duration {
	if o.MaxHold <= 0 {
		return skyl.DefaultRetryAfterCap
	}
	return o.MaxHold
}
