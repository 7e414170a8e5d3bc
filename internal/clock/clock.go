// Package clock is the time source of the client, the pacer and the sandbox.
// It is package time until the drill calls [Accelerate].
package clock

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

type acceleration struct {
	origin time.Time
	factor float64
}

var current atomic.Pointer[acceleration]

// Accelerate makes this process's clock run factor times faster until restore is called.
// Nothing that read the clock on one side of either call may be used on the other.
func Accelerate(factor float64) (restore func()) {
	previous := current.Swap(&acceleration{origin: time.Now(), factor: factor})
	return func() { current.Store(previous) }
}

// Now returns the current time.
func Now() time.Time {
	if a := current.Load(); a != nil {
		return a.origin.Add(scale(time.Since(a.origin), a.factor))
	}
	return time.Now()
}

// Since returns the time elapsed since t, a result of [Now].
func Since(t time.Time) time.Duration {
	if current.Load() == nil {
		return time.Since(t)
	}
	return Now().Sub(t)
}

// Real converts a span of this clock to one for package time's timers.
func Real(d time.Duration) time.Duration {
	if a := current.Load(); a != nil {
		return scale(d, 1/a.factor)
	}
	return d
}

// Remaining returns the time left before ctx's deadline, if it has one.
func Remaining(ctx context.Context) (time.Duration, bool) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0, false
	}
	if a := current.Load(); a != nil {
		return scale(time.Until(deadline), a.factor), true
	}
	return time.Until(deadline), true
}

// Sleep waits for d, or returns ctx's error as soon as it is done.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(Real(d))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func scale(d time.Duration, factor float64) time.Duration {
	scaled := float64(d) * factor
	if scaled >= math.MaxInt64 {
		return math.MaxInt64
	}
	return time.Duration(scaled)
}
