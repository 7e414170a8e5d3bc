// Package clock is the time source of the client, the pacer and the sandbox.
// It is package time, except inside [Simulate].
package clock

import (
	"cmp"
	"context"
	"sync/atomic"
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
	if !ok {
		return 0, false
	}
	return -Since(deadline), true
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

// AfterFunc is [time.AfterFunc] on this clock. It returns the timer's Stop.
func AfterFunc(d time.Duration, f func()) (stop func() bool) {
	if s := simulated.Load(); s != nil {
		return s.afterFunc(d, func() { go f() })
	}
	return time.AfterFunc(d, f).Stop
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
	timed := &timedContext{Context: inner, deadline: s.now().Add(d)}
	stop := s.afterFunc(d, func() {
		timed.expired.Store(inner.Err() == nil)
		cancel(cmp.Or(cause, context.DeadlineExceeded))
	})
	return timed, func() {
		stop()
		cancel(nil)
	}
}

// A timedContext has a deadline on the simulated clock.
type timedContext struct {
	context.Context
	deadline time.Time
	expired  atomic.Bool
}

func (c *timedContext) Deadline() (time.Time, bool) {
	if outer, ok := c.Context.Deadline(); ok && outer.Before(c.deadline) {
		return outer, true
	}
	return c.deadline, true
}

func (c *timedContext) Err() error {
	err := c.Context.Err()
	if err != nil && c.expired.Load() {
		return context.DeadlineExceeded
	}
	return err
}
