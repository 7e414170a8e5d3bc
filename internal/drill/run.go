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
	// Meanwhile runs beside the calls, and its context ends with them. It may be nil.
	Meanwhile func(context.Context, *sandbox.Server)
}

// A Caller makes one call, with whatever retries it has.
type Caller func(ctx context.Context, prompt string) error

// Hosts are the provider under load, and a healthy one to fail over to.
type Hosts struct{ Primary, Backup *sandbox.Server }

// An Attempt is one request as the primary provider saw it.
type Attempt struct {
	At        time.Duration
	Retry, OK bool
}

// A Result is what came of a [Load].
type Result struct {
	Calls, Lost int
	// Attempts are in the order of their time.
	Attempts              []Attempt
	Duration, SlowestCall time.Duration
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
	hosts := Hosts{sandbox.NewInMemory(slices.Concat(usual, l.Provider, []sandbox.Option{log})...), sandbox.NewInMemory(usual...)}
	defer hosts.Primary.Close()
	defer hosts.Backup.Close()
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
		err := callers[worker%len(callers)](ctx, prompt)
		mu.Lock()
		defer mu.Unlock()
		if result.SlowestCall = max(result.SlowestCall, clock.Since(began)); err != nil {
			result.Lost++
		}
	})
	result.Duration, result.Tokens = clock.Since(start), hosts.Primary.Stats().Usage.TotalTokens()
	return result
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
