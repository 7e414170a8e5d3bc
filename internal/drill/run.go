// Package drill puts load on the sandbox through real clients, and reports what the provider saw.
package drill

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/sandbox"
)

// How long the sandbox takes to answer and to refuse.
const successTime, rejectionTime = time.Second, 50 * time.Millisecond

// A Load is the calls of a drill and the provider that they meet.
type Load struct {
	Calls int
	// Workers make the calls one after another. With none, each call has its own goroutine.
	Workers int
	// PerSecond spaces the calls out. Zero starts them all at once.
	PerSecond float64
	// Prompt returns the padding of a call's prompt. It may be nil.
	Prompt   func(call int) string
	Provider []sandbox.Option
	// Backup and Replicas describe the other hosts.
	Backup   []sandbox.Option
	Replicas [][]sandbox.Option
	// Deadline bounds each call, unless it is 0.
	Deadline time.Duration
	// Streamed calls are judged by their waits, since the sandbox sends a whole stream at once.
	Streamed bool
	// Meanwhile runs beside the calls, and its context ends with them. It may be nil.
	Meanwhile func(context.Context, *sandbox.Server)
}

// A Caller makes one call, with whatever retries it has.
type Caller func(ctx context.Context, prompt string) error

// Hosts are the provider under load, a healthy one to fail over to, and the primary's replicas.
type Hosts struct {
	Primary, Backup *sandbox.Server
	Replicas        []*sandbox.Server
	streamed        bool
}

// An Attempt is one request as the primary provider saw it.
type Attempt struct {
	At        time.Duration
	Retry, OK bool
}

// A Wait is how long a call took, which began At.
type Wait struct{ At, Took time.Duration }

// A Result is what came of a [Load].
type Result struct {
	Calls, Lost int
	// Attempts are in the order of their time.
	Attempts              []Attempt
	Duration, SlowestCall time.Duration
	// Elsewhere counts the attempts at the other hosts.
	Elsewhere int
	// Waits are those of streamed calls.
	Waits []Wait
	// Tokens is what the primary provider charged.
	Tokens int
}

// Run makes the calls, shared out among the callers that connect returns.
func (l Load) Run(ctx context.Context, connect func(Hosts) []Caller) *Result {
	result, start := &Result{Calls: l.Calls}, clock.Now()
	var mu sync.Mutex
	seen, seed := map[uint64]bool{}, maphash.MakeSeed()
	usual := []sandbox.Option{sandbox.WithLatency(successTime, rejectionTime), sandbox.WithRecordLimit(0)}
	log := sandbox.WithLog(func(r sandbox.Request) {
		call := maphash.Bytes(seed, r.Body)
		mu.Lock()
		defer mu.Unlock()
		result.Attempts = append(result.Attempts, Attempt{At: r.Time.Sub(start), Retry: seen[call], OK: r.Status == http.StatusOK})
		seen[call] = true
	})
	open := func(opts ...sandbox.Option) *sandbox.Server {
		return sandbox.NewInMemory(slices.Concat(usual, opts)...)
	}
	hosts := Hosts{Primary: open(append(slices.Clip(l.Provider), log)...), Backup: open(l.Backup...), streamed: l.Streamed}
	defer hosts.Primary.Close()
	for _, opts := range l.Replicas {
		hosts.Replicas = append(hosts.Replicas, open(opts...))
	}
	defer func() {
		for _, other := range append(hosts.Replicas, hosts.Backup) {
			result.Elsewhere += other.Stats().Requests
			other.Close()
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if l.Meanwhile != nil {
		go l.Meanwhile(ctx, hosts.Primary)
	}
	callers := connect(hosts)
	l.spread(ctx, func(worker, call int) {
		prompt := fmt.Sprintf("Call %d.", call)
		if l.Prompt != nil {
			prompt += l.Prompt(call)
		}
		began := clock.Now()
		err := l.call(ctx, callers[worker%len(callers)], prompt)
		mu.Lock()
		defer mu.Unlock()
		if l.Streamed {
			result.Waits = append(result.Waits, Wait{began.Sub(start), clock.Since(began)})
		}
		if result.SlowestCall = max(result.SlowestCall, clock.Since(began)); err != nil {
			result.Lost++
		}
	})
	result.Duration, result.Tokens = clock.Since(start), hosts.Primary.Stats().Usage.TotalTokens()
	return result
}

func (l Load) call(ctx context.Context, caller Caller, prompt string) error {
	if l.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = clock.WithTimeoutCause(ctx, l.Deadline, nil)
		defer cancel()
	}
	return caller(ctx, prompt)
}

func (l Load) spread(ctx context.Context, run func(worker, call int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for worker := range cmp.Or(l.Workers, l.Calls) {
		workers.Go(func() {
			if l.Workers == 0 {
				run(worker, worker)
				return
			}
			for call := next.Add(1); call <= int64(l.Calls) && ctx.Err() == nil; call = next.Add(1) {
				run(worker, int(call)-1)
			}
		})
		if l.PerSecond > 0 && clock.Sleep(ctx, time.Duration(float64(time.Second)/l.PerSecond)) != nil {
			break
		}
	}
	workers.Wait()
}

// AttemptsPerCall counts those at the primary provider.
func (r *Result) AttemptsPerCall() float64 { return float64(len(r.Attempts)) / float64(r.Calls) }

// AllAttemptsPerCall counts those at every host.
func (r *Result) AllAttemptsPerCall() float64 {
	return float64(len(r.Attempts)+r.Elsewhere) / float64(r.Calls)
}

// P99 returns the wait that one streamed call in 100 outlasts, or 0 if none was streamed.
func (r *Result) P99() time.Duration {
	if len(r.Waits) == 0 {
		return 0
	}
	byLength := func(a, b Wait) int { return cmp.Compare(a.Took, b.Took) }
	return slices.SortedFunc(slices.Values(r.Waits), byLength)[len(r.Waits)*99/100].Took
}

// PeakRetries returns the most retries that arrived within any 100 ms.
func (r *Result) PeakRetries() (peak int) {
	var window []time.Duration
	for _, a := range r.Attempts {
		if !a.Retry {
			continue
		}
		window = append(window, a.At)
		for a.At-window[0] >= 100*time.Millisecond {
			window = window[1:]
		}
		peak = max(peak, len(window))
	}
	return peak
}
