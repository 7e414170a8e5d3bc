package skyl_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

// These tests also rest on synctest.Test, which fails if a goroutine outlives it.

// heedless takes d whatever its context does, and then succeeds.
func heedless(d time.Duration) step {
	return func(context.Context) error {
		time.Sleep(d)
		return nil
	}
}

func wantStreamsClosed(t *testing.T, fakes ...*fake) {
	t.Helper()
	for _, f := range fakes {
		for i, s := range f.opened {
			if !s.closed || s.ctx.Err() == nil {
				t.Fatalf("stream %d of %s is closed: %v, and its context: %v", i, f.name, s.closed, s.ctx.Err())
			}
		}
	}
}

func TestThePrimaryIsRetriedBesideALateFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks journal
		pacer := &gate{step: succeed}
		client := skyl.New(named("primary", failAs(skyl.ErrServer), succeed),
			skyl.WithFallback(skyl.Fallback{Provider: named("spare", hang), Pacer: pacer}), hooks.option())
		resp, err := client.Complete(t.Context(), question())
		wantText(t, resp, err, "from primary")
		billed := answerUsage.Add(answerUsage) // the loser is taken to have cost as much
		wantReport(t, resp.Report(), billed, "primary/m failed", "spare/m failed", "primary/m ok")
		wantIs(t, resp.Report().Attempts[1].Err, context.Canceled)
		if len(hooks.events) != 3 || len(pacer.outcomes) != 1 {
			t.Errorf("%d events and %d outcomes", len(hooks.events), len(pacer.outcomes))
		}
	})
}

func TestALateFallbackMayStillWin(t *testing.T) {
	for name, c := range map[string]struct{ retry, admission step }{
		"over an attempt":      {hang, succeed},
		"over spent retries":   {failAs(skyl.ErrServer), succeed},
		"over a pacer's queue": {succeed, hang},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, pacer := time.Now(), &gate{step: firstThen(succeed, c.admission)}
				client := skyl.New(named("primary", failAs(skyl.ErrServer), c.retry),
					skyl.WithPacer(pacer), fallBackTo(named("spare", sleepFor(time.Minute))))
				wantAnswerFrom(t, client, question(), "spare")
				if took := time.Since(start); took != time.Minute || len(pacer.admissions) < 2 {
					t.Errorf("the answer took %v, with %d admissions of the primary", took, len(pacer.admissions))
				}
			})
		})
	}
}

func TestAFallbackThatShowsProgressIsNotRaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", failAs(skyl.ErrServer), succeed)
		spare := streaming([]beat{emit(skyl.EventProgress), then(sleepFor(time.Minute)), text("a"), done("a")})
		resp, err := collect(t.Context(), skyl.New(primary, fallBackTo(spare)), question())
		wantText(t, resp, err, "a")
		wantAttempts(t, primary, 1)
	})
}

func TestAStreamThatComesSecondIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary, spare := named("primary", failAs(skyl.ErrServer), succeed), named("spare", heedless(10*time.Second))
		resp, err := collect(t.Context(), skyl.New(primary, fallBackTo(spare)), question())
		wantText(t, resp, err, "from primary")
		if len(spare.opened) != 1 {
			t.Fatalf("the fallback opened %d streams", len(spare.opened))
		}
		wantStreamsClosed(t, primary, spare)
	})
}

func TestAnAnswerThatComesAsItsCallerLeavesIsKept(t *testing.T) {
	for _, opt := range []skyl.Option{nil, fallBackTo(named("spare", succeed))} {
		synctest.Test(t, func(t *testing.T) {
			resp, err := askWithin(t, skyl.New(named("primary", heedless(time.Second+1)), opt), time.Second)
			wantText(t, resp, err, "from primary")
		})
	}
}

// A ledger is a pacer and an observer that counts what has begun and not ended.
type ledger struct{ turns, calls, attempts atomic.Int64 }

func (l *ledger) Admit(context.Context, skyl.Admission) (func(skyl.Outcome), error) {
	l.turns.Add(1)
	return func(skyl.Outcome) { l.turns.Add(-1) }, nil
}

func (l *ledger) StartCall(ctx context.Context, _ skyl.CallInfo) (context.Context, func(skyl.CallResult)) {
	l.calls.Add(1)
	return ctx, func(skyl.CallResult) { l.calls.Add(-1) }
}

func (l *ledger) StartAttempt(ctx context.Context, _ skyl.HookEvent) (context.Context, func(skyl.HookEvent)) {
	l.attempts.Add(1)
	return ctx, func(skyl.HookEvent) { l.attempts.Add(-1) }
}

// A brokenObserver panics as an attempt starts.
type brokenObserver struct{ *ledger }

func (brokenObserver) StartAttempt(context.Context, skyl.HookEvent) (context.Context, func(skyl.HookEvent)) {
	panic("broken")
}

func TestAPanicReachesTheCallerAndLeavesNothingBehind(t *testing.T) {
	for name, c := range map[string]struct {
		retry  step
		option skyl.Option
	}{
		"provider": {retry: func(context.Context) error { panic("broken") }},
		"observer": {retry: succeed, option: skyl.WithObserver(brokenObserver{&ledger{}})},
		"hook": {retry: failAs(skyl.ErrServer), option: skyl.WithHook(func(_ context.Context, e skyl.HookEvent) {
			if e.Attempt == 2 {
				panic("broken")
			}
		})},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var open ledger
				client := skyl.New(named("primary", failAs(skyl.ErrServer), c.retry), c.option,
					skyl.WithPacer(&open), skyl.WithFallback(skyl.Fallback{Provider: named("spare", hang), Pacer: &open}))
				defer func() {
					if got := recover(); got != "broken" || open.turns.Load() != 0 {
						t.Errorf("recovered %v, with %d turns not given back", got, open.turns.Load())
					}
				}()
				_, _ = client.Stream(context.Background(), question())
			})
		})
	}
}

func TestAttemptsSideBySideLeakNothing(t *testing.T) {
	steps := []step{
		succeed, sleepFor(time.Second), sleepFor(8 * time.Second), heedless(6 * time.Second), hang, hang,
		failAs(skyl.ErrServer), failAs(skyl.ErrServer), failAs(skyl.ErrBadRequest), limitedFor(time.Second),
	}
	streams := [][]beat{
		{text("a"), done("a")},
		{then(sleepFor(7 * time.Second)), text("a"), done("a")},
		{emit(skyl.EventProgress), then(hang)},
		{text("a"), then(failAs(skyl.ErrConnection))},
	}
	synctest.Test(t, func(t *testing.T) {
		const calls = 600
		random := rand.New(rand.NewPCG(1, 2))
		fakes := []*fake{named("primary"), named("second"), named("third")}
		for _, f := range fakes {
			for range 4 * calls {
				f.steps = append(f.steps, steps[random.IntN(len(steps))])
				f.streams = append(f.streams, streams[random.IntN(len(streams))])
			}
		}
		var open ledger
		var overtaken atomic.Int64
		client := skyl.New(fakes[0], skyl.WithPacer(&open), skyl.WithObserver(&open), skyl.WithTimeout(20*time.Second),
			skyl.WithFallback(skyl.Fallback{Provider: fakes[1], Pacer: &open}),
			skyl.WithFallback(skyl.Fallback{Provider: fakes[2], Pacer: &open}),
			skyl.WithHook(func(ctx context.Context, e skyl.HookEvent) {
				if ctx.Err() == nil && e.Operation != skyl.OpStreamEnd && errors.Is(e.Err, context.Canceled) {
					overtaken.Add(1)
				}
			}))
		var callers sync.WaitGroup
		for i := range calls {
			time.Sleep(time.Second / 2)
			caller := []patience{context.WithTimeout, cancelAfter}[random.IntN(2)]
			ctx, cancel := caller(t.Context(), time.Duration(random.IntN(40))*time.Second)
			callers.Go(func() {
				defer cancel()
				switch i % 3 {
				case 0:
					_, _ = client.Complete(ctx, question())
				case 1:
					_, _ = collect(ctx, client, question())
				default:
					if stream, err := client.Stream(ctx, question()); err == nil {
						stream.Close()
					}
				}
			})
		}
		callers.Wait()
		wantStreamsClosed(t, fakes...)
		if left := [...]int64{open.turns.Load(), open.calls.Load(), open.attempts.Load()}; left != [3]int64{} {
			t.Errorf("turns, calls and attempts that never ended: %v", left)
		}
		if overtaken.Load() == 0 {
			t.Error("no attempt ran beside another")
		}
	})
}

func TestAFallbackThatWorksWithoutEndLeavesThePrimaryTime(t *testing.T) {
	for name, caller := range patiences {
		synctest.Test(t, func(t *testing.T) {
			primary := named("primary", succeed)
			client := skyl.New(primary, fallBackTo(streaming([]beat{emit(skyl.EventProgress), then(hang)})))
			lost := 0
			for range 4 {
				primary.become(failAs(skyl.ErrServer), succeed)
				ctx, cancel := caller(t.Context(), time.Minute)
				if _, err := collect(ctx, client, question()); err != nil {
					lost++
				}
				cancel()
			}
			// The first caller to leave shows how long those with no deadline wait.
			if want := map[string]int{"deadline": 0, "cancel": 1}[name]; lost != want {
				t.Errorf("%s: %d calls were lost", name, lost)
			}
		})
	}
}

func TestAFallbacksQueueIsLeftWhenThePrimaryCanBeRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", sleepFor(time.Second))
		client := skyl.New(primary, skyl.WithTimeout(40*time.Second),
			skyl.WithFallback(skyl.Fallback{Provider: named("spare", succeed), Pacer: &gate{step: hang}}))
		wantAnswerFrom(t, client, question(), "primary")
		primary.become(hang)
		time.AfterFunc(20*time.Second, func() { primary.become(succeed) })
		var callers sync.WaitGroup
		for range 10 {
			time.Sleep(time.Second)
			callers.Go(func() {
				if _, err := patiences["cancel"].ask(t, client, time.Minute); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
	})
}

func writeToNilMap(context.Context) error {
	var unmade map[int]int
	unmade[0] = 1 //nolint:staticcheck // the panic is the point
	return nil
}

func TestAProvidersBugKeepsItsStack(t *testing.T) {
	defer func() {
		if bug, ok := recover().(runtime.Error); !ok || !strings.Contains(bug.Error(), "writeToNilMap") {
			t.Errorf("recovered %v", bug)
		}
	}()
	_, _ = skyl.New(newFake(writeToNilMap), fallBackTo(newFake(succeed))).Complete(t.Context(), question())
}

func TestOneEventOfACallSaysThatItEnds(t *testing.T) {
	for winner, retry := range map[string]step{"primary": succeed, "spare": failAs(skyl.ErrServer)} {
		synctest.Test(t, func(t *testing.T) {
			var hooks journal
			client := skyl.New(named("primary", failAs(skyl.ErrServer), retry),
				fallBackTo(named("spare", sleepFor(time.Minute))), hooks.option())
			wantAnswerFrom(t, client, question(), winner)
			for _, e := range hooks.events {
				if e.WillRetry != (e.Err != nil) {
					t.Errorf("%s wins: %+v", winner, e)
				}
			}
		})
	}
}
