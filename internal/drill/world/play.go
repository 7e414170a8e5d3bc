package world

import (
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/drill"
	"github.com/skyl-go/skyl/pace"
)

// A Protection is what a client has beside its retries. The zero value is plain retries.
type Protection struct{ Pacer, Fallback bool }

func (p Protection) String() string {
	switch {
	case p.Pacer && p.Fallback:
		return "pacer and fallback"
	case p.Pacer:
		return "pacer"
	case p.Fallback:
		return "fallback"
	}
	return "plain retries"
}

// Protections returns those that the world has.
func (w *World) Protections() []Protection {
	if w.Fallback == Absent {
		return []Protection{{Pacer: true}}
	}
	return []Protection{{Pacer: true}, {Fallback: true}, {Pacer: true, Fallback: true}}
}

// A Day is one play of a world.
type Day struct {
	drill.Result
	// Answers are those that came in time, in order.
	Answers []Answer
}

// An Answer is a call that succeeded.
type Answer struct {
	At     time.Duration
	Tokens int
}

// Play makes the world's calls with p and opts. It belongs in simulated time.
func (w *World) Play(ctx context.Context, p Protection, opts ...skyl.Option) *Day {
	calls, meanTokens := w.calls()
	primary := w.newHost("primary", w.Quota, len(calls), meanTokens)
	primary.faults = w.Faults
	clients := w.connect(p, opts, primary, w.newFallback(len(calls)))

	day := &Day{Result: drill.Result{Calls: len(calls)}}
	var mu sync.Mutex
	w.spread(ctx, calls, func(c *call, process int) {
		err := w.ask(ctx, clients[process], c)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			day.Answers = append(day.Answers, Answer{clock.Since(primary.opened), c.tokens})
		}
	})
	day.Lost, day.Attempts, day.Duration = len(calls)-len(day.Answers), primary.attempts, clock.Since(primary.opened)
	return day
}

func (w *World) newHost(name string, q Quota, calls int, meanTokens float64) *host {
	return &host{
		name: name, world: w, slowness: 1, opened: clock.Now(),
		limiter: newLimiter(w, q, meanTokens), tries: make([]uint64, calls),
	}
}

func (w *World) newFallback(calls int) *host {
	d := dice{rand.New(rand.NewPCG(w.Seed, 3))}
	q := Quota{Unit: Unlimited, Depth: 5 * time.Second, Headers: Untold, Hints: pick(d, Rounded, Untold)}
	if w.Fallback == Small || w.Fallback == SmallPaced {
		q.Unit, q.Rate = Requests, w.Quota.Rate*d.between(0.02, 0.3)
	}
	h := w.newHost("fallback", q, calls, 0)
	h.slowness, h.luck = d.scale(0.7, 1.4), d.Uint64()
	switch w.Fallback {
	case Refusing:
		h.refusal = failure(pick(d, http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound,
			http.StatusNotImplemented, http.StatusServiceUnavailable, http.StatusTooManyRequests), 0).err
	case Hanging:
		h.faults.Hang = Spell{Start: pick(d, 0, w.Length/3), Length: math.MaxInt64 / 2}
	default:
	}
	return h
}

// connect returns a client for each process.
func (w *World) connect(p Protection, opts []skyl.Option, primary, fallback *host) (clients []*skyl.Client) {
	var pacer, fallbackPacer skyl.Pacer
	for range w.Callers.Processes {
		if p.Pacer && (pacer == nil || !w.Limits.Shared) {
			pacer = pace.New(w.givenLimits(primary.limiter))
		}
		if w.Fallback == SmallPaced && (fallbackPacer == nil || !w.Limits.Shared) {
			fallbackPacer = pace.New(pace.Limits{RequestsPerMinute: int(math.Ceil(60 * fallback.limiter.Rate))})
		}
		client := skyl.New(primary, skyl.WithPacer(pacer)).With(opts...)
		if w.Callers.Timeout > 0 {
			client = client.With(skyl.WithTimeout(w.Callers.Timeout))
		}
		if p.Fallback {
			client = client.With(skyl.WithFallback(skyl.Fallback{Provider: fallback, Pacer: fallbackPacer}))
		}
		clients = append(clients, client)
	}
	return clients
}

func (w *World) givenLimits(l *limiter) (limits pace.Limits) {
	perMinute := int(math.Ceil(60 * l.Rate * l.callCost))
	switch {
	case !w.Limits.Given:
	case l.Unit == Tokens:
		limits.TokensPerMinute = perMinute
	default:
		limits.RequestsPerMinute = perMinute
	}
	if w.Limits.Burst {
		limits.Burst = l.Depth
	}
	return limits
}

// spread runs each call at its arrival, or hands the calls to the workers.
func (w *World) spread(ctx context.Context, calls []call, run func(c *call, process int)) {
	var running sync.WaitGroup
	defer running.Wait()
	if w.Callers.Workers == 0 {
		start := clock.Now()
		for i := range calls {
			if clock.Sleep(ctx, calls[i].arrival-clock.Since(start)) == nil {
				running.Go(func() { run(&calls[i], calls[i].process) })
			}
		}
		return
	}
	var taken atomic.Int64
	for worker := range w.Callers.Workers {
		running.Go(func() {
			for n := taken.Add(1); n <= int64(len(calls)); n = taken.Add(1) {
				began := clock.Now()
				run(&calls[n-1], worker%w.Callers.Processes)
				// A failure that takes no simulated time would let a worker lose its whole list in an instant.
				_ = clock.Sleep(ctx, rejectionTime-clock.Since(began))
			}
		})
	}
}

func (w *World) ask(ctx context.Context, client *skyl.Client, c *call) error {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, callKey{}, c))
	defer cancel()
	switch w.Callers.Leaving {
	case Deadline:
		ctx, cancel = clock.WithTimeoutCause(ctx, w.Callers.Patience, nil)
		defer cancel()
	case Cancel:
		defer clock.AfterFunc(w.Callers.Patience, cancel)()
	case Never:
	}
	_, err := client.Complete(ctx, w.request(c))
	return err
}
