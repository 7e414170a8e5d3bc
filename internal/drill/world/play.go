package world

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/drill"
	"github.com/skyl-go/skyl/pace"
)

// A Protection is what a client has beside its retries. The zero value is plain retries.
type Protection struct{ Pacer, Fallback, Hedging, Restarts, Pool bool }

func (p Protection) String() string {
	var names []string
	for i, on := range [...]bool{p.Pacer, p.Fallback, p.Hedging, p.Restarts, p.Pool} {
		if on {
			names = append(names, [...]string{"pacer", "fallback", "hedging", "restarts", "pool"}[i])
		}
	}
	return cmp.Or(strings.Join(names, " and "), "plain retries")
}

// Protections returns those that the world has.
func (w *World) Protections() []Protection {
	switch {
	case w.Brownout != nil:
		all := Protection{Fallback: w.Fallback != Absent, Hedging: true, Restarts: true, Pool: true}
		return []Protection{{Hedging: true}, {Restarts: true}, {Pool: true}, all}
	case w.Fallback == Absent:
		return []Protection{{Pacer: true}}
	}
	return []Protection{{Pacer: true}, {Fallback: true}, {Pacer: true, Fallback: true}}
}

// A Day is one play of a world.
type Day struct {
	drill.Result
	// Answers are those that came in time, in order.
	Answers []Answer
	// Extra counts the attempts at the primary that were hedges, or came after a restart.
	Extra int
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
	primary.faults, primary.brownout = w.Faults, w.Brownout

	day := &Day{Result: drill.Result{Calls: len(calls)}}
	var mu sync.Mutex
	if p.Hedging || p.Restarts {
		opts = append(slices.Clip(opts), skyl.WithHook(func(ctx context.Context, e skyl.HookEvent) {
			mu.Lock()
			defer mu.Unlock()
			switch c := ctx.Value(callKey{}).(*call); {
			case e.Operation == skyl.OpStreamEnd:
				c.restarted = e.WillRetry
			case e.Provider == primary.name && (e.Hedge || c.restarted):
				day.Extra++
			}
		}))
	}
	clients := w.connect(p, opts, primary)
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

// newOther returns a host beside the primary. Those with another name have other luck.
func (w *World) newOther(name string, kind Fallback, calls int) *host {
	d := dice{rand.New(rand.NewPCG(w.Seed, map[string]uint64{"fallback": 3, "replica": 5}[name]))}
	q := Quota{Unit: Unlimited, Depth: 5 * time.Second, Headers: Untold, Hints: pick(d, Rounded, Untold)}
	if kind == Small || kind == SmallPaced {
		q.Unit, q.Rate = Requests, w.Quota.Rate*d.between(0.02, 0.3)
	}
	h := w.newHost(name, q, calls, 0)
	h.slowness, h.luck = d.scale(0.7, 1.4), d.Uint64()
	switch kind {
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
func (w *World) connect(p Protection, opts []skyl.Option, primary *host) (clients []*skyl.Client) {
	fallback := w.newOther("fallback", w.Fallback, len(primary.tries))
	fallbackPacers := w.pacers(w.Fallback == SmallPaced, smallLimits(fallback))
	pacers := w.pacers(p.Pacer, w.givenLimits(primary.limiter))
	for process := range w.Callers.Processes {
		own := []skyl.Option{skyl.WithPacer(pacers[process])}
		if p.Fallback {
			own = append(own, skyl.WithFallback(skyl.Fallback{Provider: fallback, Pacer: fallbackPacers[process]}))
		}
		if p.Hedging {
			own = append(own, skyl.WithHedging(0.05))
		}
		if p.Restarts {
			own = append(own, skyl.WithStreamRestarts(3))
		}
		client := skyl.New(primary, own...).With(opts...)
		if w.Callers.Timeout > 0 {
			client = client.With(skyl.WithTimeout(w.Callers.Timeout))
		}
		clients = append(clients, client)
	}
	if p.Pool {
		replica := w.newOther("replica", w.Brownout.Replica, len(primary.tries))
		for process, pacer := range w.pacers(w.Brownout.Replica == SmallPaced, smallLimits(replica)) {
			clients[process] = clients[process].With(skyl.WithReplica(skyl.Replica{Provider: replica, Pacer: pacer}))
		}
	}
	return clients
}

// pacers returns that of each process, which is nil unless they are wanted.
func (w *World) pacers(wanted bool, limits pace.Limits) []skyl.Pacer {
	all := make([]skyl.Pacer, w.Callers.Processes)
	for i := range all {
		switch {
		case !wanted:
		case i > 0 && w.Limits.Shared:
			all[i] = all[0]
		default:
			all[i] = pace.New(limits)
		}
	}
	return all
}

func smallLimits(h *host) pace.Limits {
	return pace.Limits{RequestsPerMinute: int(math.Ceil(60 * h.limiter.Rate))}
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
	if w.Brownout == nil || !w.Brownout.Streamed {
		_, err := client.Complete(ctx, w.request(c))
		return err
	}
	stream, err := client.Stream(ctx, w.request(c))
	if err == nil {
		_, err = skyl.CollectStream(stream, "", "")
	}
	return err
}
