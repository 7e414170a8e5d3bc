// Package clock is the time source of the client, the pacer and the sandbox.
// It is package time, except inside [Simulate].
package clock

import (
	"context"
	"time"
)

// Now returns the current time.
func Now() time.Time {
	if s := simulated.Load(); s != nil {
		return s.now()
	}
	return time.Now()
}

// Since returns the time elapsed since t, a result of [Now].
func Since(t time.Time) time.Duration {
	if s := simulated.Load(); s != nil {
		return s.now().Sub(t)
	}
	return time.Since(t)
}

// Remaining returns the time left before ctx's deadline, if it has one.
func Remaining(ctx context.Context) (time.Duration, bool) {
	deadline, ok := ctx.Deadline()
	return time.Until(deadline), ok
}

// After returns a channel that receives once d has passed, and a function that releases its timer.
func After(d time.Duration) (due <-chan time.Time, stop func() bool) {
	if s := simulated.Load(); s != nil {
		done := make(chan time.Time)
		return done, s.afterFunc(d, func() { close(done) })
	}
	timer := time.NewTimer(d)
	return timer.C, timer.Stop
}

// Sleep waits for d, or returns ctx's error as soon as it is done.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	due, stop := After(d)
	defer stop()
	select {
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// WithTimeoutCause is [context.WithTimeoutCause] on this clock.
func WithTimeoutCause(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	s := simulated.Load()
	if s == nil {
		return context.WithTimeoutCause(ctx, d, cause)
	}
	inner, cancel := context.WithCancelCause(ctx)
	stop := s.afterFunc(d, func() { cancel(cause) })
	return inner, func() {
		stop()
		cancel(nil)
	}
}
