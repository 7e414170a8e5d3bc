package skyl

import (
	"context"
	"time"
)

// A Pacer decides when an attempt may start, so that callers who share a quota stay within it.
// Package pace has one. It must be safe for concurrent use. This interface never grows.
type Pacer interface {
	// Admit blocks until the attempt may start. The caller then calls done once, when the attempt
	// or its stream has ended. Admit returns the context's error if that ends first, and an
	// [*Error] of kind [ErrRateLimit] at once if the attempt cannot start before the deadline.
	Admit(context.Context, Admission) (done func(Outcome), err error)
}

// An Admission describes an attempt that waits for a [Pacer].
type Admission struct {
	Provider string
	Model    string
	// Scope is [Request.Scope]. Each has a quota of its own.
	Scope string
	// InputTokens is an estimate. OutputTokens is [Request.MaxTokens], so 0 means unknown.
	InputTokens  int
	OutputTokens int
	Priority     Priority
	// HasFallback says that the call has another target to go to. The pacer should then refuse
	// at once, with [Error.RetryAfter] set, rather than sit out a provider's wait hint.
	HasFallback bool
	// Hedge says that the attempt is of use only now, beside a late one. The pacer should refuse
	// it rather than make it or anyone else wait.
	Hedge bool
	// MaxWait, if positive, is the longest wait that is of use. Unlike the context's deadline, it
	// need not leave time for the answer.
	MaxWait time.Duration
	// RivalWait, if positive, is the wait that the call expects at another replica. A pacer that
	// expects a longer one should refuse at once, with [Error.RetryAfter] set.
	RivalWait time.Duration
}

// An Outcome tells a [Pacer] how an admitted attempt ended.
type Outcome struct {
	// Usage is zero if the provider reported none.
	Usage Usage
	// Err is [ErrBadRequest] in place of a failure that is [Error.CallerOnly], in a call with no scope.
	Err       error
	RateLimit RateLimit
	// RetryAfter is the provider's wait hint, at most MaxHold, if other callers should heed it too:
	// it came with a rate limit or an overload.
	RetryAfter time.Duration
	// MaxHold is the longest that this outcome may hold callers back: see [WithRetryAfterCap].
	MaxHold time.Duration
}
