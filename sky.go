package skyl

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A sky has the attempts of one call that fly on goroutines of their own, so that the call can go
// on without one that hangs. A nil sky is empty.
type sky struct {
	flights  []*flight
	landings chan *flight

	mu sync.Mutex
	// onLanding, if set, may end the call's wait in a pacer's queue.
	onLanding func(*flight)
}

func newSky(most int) *sky { return &sky{landings: make(chan *flight, most)} }

func (s *sky) launch(f *flight, do operation) {
	var ctx context.Context
	ctx, f.cancel = context.WithCancelCause(f.ctx)
	s.flights = append(s.flights, f)
	f.route.tookOff(f)
	go func() {
		defer func() {
			f.panicked = withStack(recover())
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.onLanding != nil {
				s.onLanding(f)
			}
			s.landings <- f
		}()
		f.fly(ctx, do)
	}()
}

// A providerBug is a runtime error with the stack that it would lose on its way to another goroutine.
type providerBug struct {
	cause runtime.Error
	stack []byte
}

func (b providerBug) Error() string { return fmt.Sprintf("%v\n\n%s", b.cause, b.stack) }
func (b providerBug) Unwrap() error { return b.cause }
func (providerBug) RuntimeError()   {}

// withStack leaves any other value of a panic as it is, since the caller may compare it.
func withStack(panicked any) any {
	if cause, ok := panicked.(runtime.Error); ok {
		return providerBug{cause, debug.Stack()}
	}
	return panicked
}

// busy reports whether an attempt is in flight.
func (s *sky) busy() bool { return s != nil && len(s.flights) > 0 }

// await returns the next attempt to land, or nil after wait, or when ctx ends with none in flight.
func (s *sky) await(ctx context.Context, wait time.Duration) *flight {
	var due <-chan time.Time
	if wait != unlimited {
		var stop func() bool
		due, stop = clock.After(wait)
		defer stop()
	}
	select {
	case f := <-s.landings:
		return s.receive(f)
	case <-due:
	case <-ctx.Done():
		if s.busy() { // they end with ctx
			return s.receive(<-s.landings)
		}
	}
	return s.landed()
}

// landed returns an attempt that has landed, or nil.
func (s *sky) landed() *flight {
	if s == nil || len(s.landings) == 0 {
		return nil
	}
	return s.receive(<-s.landings)
}

// receive passes a provider's panic on to the caller's goroutine, where it would have been with one target.
func (s *sky) receive(f *flight) *flight {
	s.flights = slices.DeleteFunc(s.flights, func(other *flight) bool { return other == f })
	f.route.landed(f)
	if f.panicked != nil {
		panic(f.panicked)
	}
	return f
}

// untilNews returns a context for a wait in a pacer's queue. It also ends when an attempt in flight
// succeeds, or fails at the primary, whose retry must not wait for a fallback's queue.
func (s *sky) untilNews(ctx context.Context) (context.Context, func()) {
	if !s.busy() {
		return ctx, func() {}
	}
	bounded, cancel := context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.landings) > 0 {
		cancel(errOvertaken)
	}
	s.onLanding = func(f *flight) {
		if f.result.err == nil || f.target.primary {
			cancel(errOvertaken)
		}
	}
	return bounded, func() {
		cancel(nil)
		s.mu.Lock() // which also waits until the attempt that ended the wait has landed
		defer s.mu.Unlock()
		s.onLanding = nil
	}
}

// groundAll cancels the attempts in flight, and yields each as it lands. One that succeeded all
// the same has come too late, and its stream is closed.
// Those that began before outrunAt have lost a race.
func (s *sky) groundAll(outrunAt time.Time) iter.Seq[*flight] {
	return func(yield func(*flight) bool) {
		if s == nil {
			return
		}
		for _, f := range s.flights {
			if f.started.Before(outrunAt) {
				f.cancel(errOutrun)
			} else {
				f.cancel(errOvertaken)
			}
		}
		for len(s.flights) > 0 {
			f := s.receive(<-s.landings)
			if f.result.stream != nil {
				f.endStream(f.result.stream.abandon(errOvertaken))
			} else if f.result.err == nil {
				f.result.err = errOvertaken
			}
			yield(f)
		}
	}
}
