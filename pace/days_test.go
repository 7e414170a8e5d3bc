package pace_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
	"github.com/skyl-go/skyl/provider/openaicompat"
	"github.com/skyl-go/skyl/sandbox"
)

// These tests are days on which a pacer can lose calls that plain retries would have answered.

// A host answers after a second, unless verdict fails the attempt. Attempts count from 1.
type host struct {
	skyl.Provider
	verdict  func(attempt int64, req *skyl.Request) (skyl.RateLimit, error)
	attempts atomic.Int64
}

func (*host) Name() string { return "host" }

func (h *host) Complete(_ context.Context, req *skyl.Request) (*skyl.Response, error) {
	headers, err := h.verdict(h.attempts.Add(1), req)
	if err != nil {
		time.Sleep(50 * time.Millisecond)
		return nil, err
	}
	time.Sleep(time.Second)
	return &skyl.Response{RateLimit: headers}, nil
}

func sandboxed(t *testing.T, quota sandbox.Quota, answer time.Duration) skyl.Provider {
	server := sandbox.NewInMemory(
		sandbox.WithQuota(quota), sandbox.WithLatency(answer, 50*time.Millisecond), sandbox.WithRecordLimit(0))
	t.Cleanup(server.Close)
	return openaicompat.New(
		openaicompat.WithBaseURL(server.URL+"/v1"), openaicompat.WithAPIKey(sandbox.Key),
		openaicompat.WithHTTPClient(server.Client()))
}

func pacedBy(p skyl.Provider, limits pace.Limits) *skyl.Client {
	return skyl.New(p, skyl.WithPacer(pace.New(limits)))
}

func ask(model, prompt string) *skyl.Request {
	return &skyl.Request{Model: model, Messages: []skyl.Message{skyl.UserText(prompt)}}
}

// A traffic is calls that arrive evenly, whatever became of the others.
type traffic struct {
	perSecond, seconds int
	patience           time.Duration
	// cancels makes callers leave without having shown a deadline.
	cancels bool
}

// lost returns the share of the calls that got no answer.
func (tr traffic) lost(t *testing.T, client *skyl.Client, req *skyl.Request) float64 {
	var callers sync.WaitGroup
	var lost atomic.Int64
	for range tr.perSecond * tr.seconds {
		callers.Go(func() {
			ctx, cancel := tr.context(t.Context())
			defer cancel()
			if _, err := client.Complete(ctx, req); err != nil {
				lost.Add(1)
			}
		})
		time.Sleep(time.Second / time.Duration(tr.perSecond))
	}
	callers.Wait()
	return float64(lost.Load()) / float64(tr.perSecond*tr.seconds)
}

func (tr traffic) context(ctx context.Context) (context.Context, func()) {
	if !tr.cancels {
		return context.WithTimeout(ctx, tr.patience)
	}
	ctx, cancel := context.WithCancel(ctx)
	time.AfterFunc(tr.patience, cancel)
	return ctx, cancel
}

func wantLost(t *testing.T, got, most float64) {
	t.Helper()
	if got > most {
		t.Errorf("%.2f%% of the calls were lost, want at most %.2f%%", 100*got, 100*most)
	}
}

func TestAnOverloadLosesOnlyItsExcess(t *testing.T) {
	for name, cancels := range map[string]bool{"deadlines": false, "cancellations": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				provider := sandboxed(t, sandbox.Quota{RequestsPerMinute: 600, RequestBurst: 10}, 3*time.Second)
				client := pacedBy(provider, pace.Limits{RequestsPerMinute: 600})
				calls := traffic{perSecond: 12, seconds: 300, patience: 30 * time.Second, cancels: cancels}
				var late float64
				var second sync.WaitGroup
				second.Go(func() {
					time.Sleep(5 * time.Minute)
					late = calls.lost(t, client, ask("m", "hi"))
				})
				wantLost(t, calls.lost(t, client, ask("m", "hi")), 0.2)
				second.Wait()
				wantLost(t, late, 0.18) // a sixth is over the quota
			})
		})
	}
}

func strayHost(share float64) *host {
	return &host{verdict: func(attempt int64, _ *skyl.Request) (_ skyl.RateLimit, err error) {
		if rand.New(rand.NewPCG(uint64(attempt), 1)).Float64() < share {
			err = &skyl.Error{Kind: skyl.ErrRateLimit}
		}
		return skyl.RateLimit{}, err
	}}
}

func TestStrayRejectionsLoseNoCalls(t *testing.T) {
	for _, limits := range []pace.Limits{{}, {RequestsPerMinute: 6000}} {
		synctest.Test(t, func(t *testing.T) {
			calls := traffic{perSecond: 20, seconds: 600, patience: 30 * time.Second}
			// With any client, one call in 160,000 meets four strays in a row.
			wantLost(t, calls.lost(t, pacedBy(strayHost(0.05), limits), ask("m", "hi")), 0.0005)
		})
	}
}

func TestStrayRejectionsDoNotSlowABatch(t *testing.T) {
	timeWith := func(opts ...skyl.Option) (took time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			client, start := skyl.New(strayHost(0.2), opts...), time.Now()
			var rows atomic.Int64
			var workers sync.WaitGroup
			for range 20 {
				workers.Go(func() {
					for rows.Add(1) <= 4000 {
						_, _ = client.Complete(t.Context(), ask("m", "hi")) // only the time is judged
					}
				})
			}
			workers.Wait()
			took = time.Since(start)
		})
		return took
	}
	if plain, paced := timeWith(), timeWith(skyl.WithPacer(pace.New(pace.Limits{}))); paced > plain*115/100 {
		t.Errorf("it took %v with a pacer, and %v without", paced, plain)
	}
}

func TestOneFalseAlarmCostsOneCall(t *testing.T) {
	for name, alarm := range map[string]struct {
		headers skyl.RateLimit
		err     error
	}{
		"a hint of a day":         {err: &skyl.Error{Kind: skyl.ErrRateLimit, RetryAfter: 24 * time.Hour}},
		"an overload's hint":      {err: &skyl.Error{Kind: skyl.ErrServer, RetryAfter: 2 * time.Minute}},
		"a bad request's hint":    {err: &skyl.Error{Kind: skyl.ErrBadRequest, RetryAfter: 5 * time.Minute}},
		"limit 1, and none left":  {headers: skyl.RateLimit{Requests: skyl.Quota{Limit: 1}}},
		"a reset that is in 2083": {headers: skyl.RateLimit{Requests: skyl.Quota{Limit: 1000, Reset: 500_000 * time.Hour}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				provider := &host{verdict: func(attempt int64, _ *skyl.Request) (skyl.RateLimit, error) {
					if attempt == 100 {
						return alarm.headers, alarm.err
					}
					return skyl.RateLimit{}, nil
				}}
				calls := traffic{perSecond: 10, seconds: 100, patience: 10 * time.Second}
				wantLost(t, calls.lost(t, pacedBy(provider, pace.Limits{}), ask("m", "hi")), 0.001)
			})
		})
	}
}

func TestOneModelsOrTenantsSpentQuotaHoldsNoOther(t *testing.T) {
	tenant := ask("m", "hi")
	tenant.Scope = "spent"
	spent := skyl.RateLimit{Requests: skyl.Quota{Limit: 100, Reset: 23 * time.Hour}}
	for name, culprit := range map[string]*skyl.Request{"model": ask("spent", "hi"), "tenant": tenant} {
		for _, limits := range []pace.Limits{{}, {RequestsPerMinute: 10_000}} {
			t.Run(fmt.Sprint(name, limits.RequestsPerMinute), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					client := pacedBy(&host{verdict: func(_ int64, req *skyl.Request) (skyl.RateLimit, error) {
						if req.Model == "spent" || req.Scope == "spent" {
							return spent, &skyl.Error{Kind: skyl.ErrRateLimit, RetryAfter: time.Minute, RateLimit: spent}
						}
						return skyl.RateLimit{}, nil
					}}, limits)
					// These have no time to wait at all.
					calls := traffic{perSecond: 2, seconds: 120, patience: 1100 * time.Millisecond}
					var culprits sync.WaitGroup
					culprits.Go(func() { calls.lost(t, client, culprit) })
					wantLost(t, calls.lost(t, client, ask("m", "hi")), 0)
					culprits.Wait()
				})
			})
		}
	}
}

func TestAHugePromptDoesNotCostTheChatBesideIt(t *testing.T) {
	for name, priority := range map[string]skyl.Priority{"normal": skyl.PriorityNormal, "low": skyl.PriorityLow} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				provider := sandboxed(t, sandbox.Quota{TokensPerMinute: 400_000, NoHeaders: true}, time.Second)
				client := pacedBy(provider, pace.Limits{TokensPerMinute: 400_000})
				huge := ask("m", strings.Repeat("word ", 80_000))
				huge.Priority, huge.MaxTokens = priority, 10
				var documents sync.WaitGroup
				for minute := range 3 {
					documents.Go(func() {
						time.Sleep(time.Duration(minute) * time.Minute)
						if _, err := client.Complete(t.Context(), huge); err != nil {
							t.Error(err)
						}
					})
				}
				chat := traffic{perSecond: 5, seconds: 180, patience: 10 * time.Second}
				wantLost(t, chat.lost(t, client, ask("m", "hi")), 0)
				documents.Wait()
			})
		})
	}
}

func TestAnAbandonedGiantLeavesNoDebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, giant := pace.New(pace.Limits{TokensPerMinute: 400_000}), skyl.Admission{InputTokens: 30 << 20 / 4}
		waitOf(t, p, giant, skyl.Outcome{Err: context.Canceled})
		if wait := waitOf(t, p, skyl.Admission{InputTokens: 200_000}, used(1, 1)); wait > 0 {
			t.Errorf("the next call waited %v", wait)
		}
	})
}

func TestScopesHaveTheirOwnLimitsInBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pace.New(pace.Limits{RequestsPerMinute: 1})
		heapAfter := func(from, to int) int {
			for i := from; i < to; i++ {
				if wait := waitOf(t, p, skyl.Admission{Scope: fmt.Sprint(i)}, used(1, 1)); wait > 0 {
					t.Fatalf("scope %d waited %v for another", i, wait)
				}
			}
			return heapInUse()
		}
		if before, after := heapAfter(0, 20_000), heapAfter(20_000, 60_000); after-before > 2<<20 {
			t.Errorf("the heap grew by %d bytes", after-before)
		}
		if wait := waitOf(t, p, skyl.Admission{Scope: "59999"}, used(1, 1)); wait != time.Minute {
			t.Errorf("a scope's second call waited %v", wait)
		}
	})
}
