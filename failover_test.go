package skyl_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

// A patience bounds a call as one kind of caller does.
type patience func(context.Context, time.Duration) (context.Context, context.CancelFunc)

// cancelAfter is a caller who leaves without having set a deadline, as those of a server do.
func cancelAfter(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(d, cancel)
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

var patiences = map[string]patience{"deadline": context.WithTimeout, "cancel": cancelAfter}

func (p patience) ask(t *testing.T, client *skyl.Client, d time.Duration) (*skyl.Response, error) {
	ctx, cancel := p(t.Context(), d)
	defer cancel()
	return client.Complete(ctx, question())
}

func askWithin(t *testing.T, client *skyl.Client, d time.Duration) (*skyl.Response, error) {
	return patiences["deadline"].ask(t, client, d)
}

func wantAnswerFrom(t *testing.T, client *skyl.Client, req *skyl.Request, name string) {
	t.Helper()
	resp, err := client.Complete(t.Context(), req)
	wantText(t, resp, err, "from "+name)
}

// failUntilSkipped makes enough calls for a failing primary to be skipped.
func failUntilSkipped(t *testing.T, client *skyl.Client, req *skyl.Request) {
	t.Helper()
	for range 10 {
		wantAnswerFrom(t, client, req, "spare")
	}
}

func TestAHangingPrimaryIsSkipped(t *testing.T) {
	const callerWaits = 30 * time.Second
	for name, c := range map[string]struct {
		caller          patience
		gap             time.Duration
		answeredBefore  bool
		calls, mostLost int
	}{
		"deadlines":                     {context.WithTimeout, 100 * time.Millisecond, false, 1200, 0},
		"deadlines, answers on record":  {context.WithTimeout, 100 * time.Millisecond, true, 1200, 0},
		"deadlines, few calls":          {context.WithTimeout, 10 * time.Second, false, 60, 3},
		"cancelling":                    {cancelAfter, 100 * time.Millisecond, false, 1200, 25},
		"cancelling, answers on record": {cancelAfter, 100 * time.Millisecond, true, 1200, 25},
		"cancelling, few calls":         {cancelAfter, 10 * time.Second, false, 60, 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				primary := named("primary", sleepFor(time.Second))
				client := skyl.New(primary, fallBackTo(named("spare", sleepFor(time.Second))))
				if c.answeredBefore {
					wantAnswerFrom(t, client, question(), "primary")
				}
				primary.become(hang)
				var lost atomic.Int64
				var callers sync.WaitGroup
				for range c.calls {
					time.Sleep(c.gap)
					callers.Go(func() {
						if _, err := c.caller.ask(t, client, callerWaits); err != nil {
							lost.Add(1)
						}
					})
				}
				callers.Wait()
				if int(lost.Load()) > c.mostLost {
					t.Errorf("%d of %d calls were lost, want at most %d", lost.Load(), c.calls, c.mostLost)
				}
				if primary.attempts() > c.calls*2/3 {
					t.Errorf("%d of %d calls went to the primary", primary.attempts(), c.calls)
				}

				primary.become(sleepFor(time.Second))
				time.Sleep(20 * time.Second)
				wantAnswerFrom(t, client, question(), "primary")
				wantAnswerFrom(t, client, question(), "primary")
			})
		})
	}
}

func TestHastyCallersDoNotSkipThePrimary(t *testing.T) {
	for name, caller := range patiences {
		for _, answeredBefore := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				spare := named("spare", succeed)
				client := skyl.New(named("primary", sleepFor(5*time.Second)), fallBackTo(spare))
				waits := 10 * time.Millisecond
				if answeredBefore {
					wantAnswerFrom(t, client, question(), "primary")
					waits = 4 * time.Second
				}
				for range 50 {
					if _, err := caller.ask(t, client, waits); err == nil {
						t.Fatalf("%s: a call was answered within %v", name, waits)
					}
				}
				wantAnswerFrom(t, client, question(), "primary")
				wantAttempts(t, spare, 0)
			})
		}
	}
}

func TestAFallbackNeverCostsThePrimaryItsRetries(t *testing.T) {
	for name, fallback := range map[string]skyl.Fallback{
		"bad request":      {Provider: newFake(failAs(skyl.ErrBadRequest))},
		"refusal":          {Provider: newFake(failAs(skyl.ErrRefusal))},
		"unknown error":    {Provider: newFake(failAs(nil))},
		"unsupported":      {Provider: newFake(failAs(skyl.ErrUnsupported))},
		"bad key":          {Provider: newFake(failAs(skyl.ErrAuth))},
		"long hint":        {Provider: newFake(limitedFor(time.Hour))},
		"hang":             {Provider: newFake(hang)},
		"a pacer refuses":  {Provider: newFake(succeed), Pacer: &gate{step: limitedFor(time.Hour)}},
		"with no estimate": {Provider: newFake(succeed), Pacer: &gate{step: limitedFor(0)}},
		"a queue is stuck": {Provider: newFake(succeed), Pacer: &gate{step: hang}},
		"an estimate is wrong": {
			Provider: newFake(succeed), Pacer: &gate{step: firstThen(limitedFor(time.Nanosecond), hang)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				down := failWith(skyl.Error{Kind: skyl.ErrServer, StatusCode: 503})
				primary := named("primary", down, down, down, succeed)
				resp, err := askWithin(t, skyl.New(primary, skyl.WithFallback(fallback)), 30*time.Second)
				wantText(t, resp, err, "from primary")
				wantAttempts(t, primary, 4)
			})
		})
	}
}

func firstThen(first, later step) step {
	var taken atomic.Bool
	return func(ctx context.Context) error {
		if taken.Swap(true) {
			return later(ctx)
		}
		return first(ctx)
	}
}

func TestAFallbacksBadRequestEndsOnlyItsOwnPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		picky := named("picky", failAs(skyl.ErrBadRequest))
		spare := named("spare", failAs(skyl.ErrServer), succeed)
		client := skyl.New(named("primary", failAs(skyl.ErrServer)), fallBackTo(picky), fallBackTo(spare))
		wantAnswerFrom(t, client, question(), "spare")
		wantAttempts(t, picky, 1)
	})
}

func TestCountingTokensDoesNotTakeTheProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := &capable{fake: named("primary", failAs(skyl.ErrServer))}
		client := skyl.New(primary, fallBackTo(named("spare", succeed)))
		failUntilSkipped(t, client, question())
		primary.become(succeed)
		time.Sleep(5 * time.Second)

		_, countErr := client.CountTokens(t.Context(), question())
		_, modelsErr := client.Models(t.Context())
		_, embedErr := client.Embed(t.Context(), embedding("a"))
		if err := errors.Join(countErr, modelsErr, embedErr); err != nil {
			t.Fatal(err)
		}
		wantAnswerFrom(t, client, question(), "primary")
	})
}

func TestAProbeThatShowsNothingIsDueAgain(t *testing.T) {
	for _, kind := range []error{skyl.ErrUnsupported, skyl.ErrContextLength, skyl.ErrAuth} {
		synctest.Test(t, func(t *testing.T) {
			primary := named("primary", failAs(skyl.ErrServer))
			client := skyl.New(primary, fallBackTo(named("spare", succeed)))
			failUntilSkipped(t, client, question())
			primary.become(failAs(kind), succeed)
			time.Sleep(5 * time.Second)
			wantAnswerFrom(t, client, questionOf("odd tenant"), "spare")
			wantAnswerFrom(t, client, question(), "primary")
		})
	}
}

func TestOneBadModelDoesNotSkipTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", failAs(skyl.ErrServer))
		client := skyl.New(primary, fallBackTo(named("spare", succeed)))
		failUntilSkipped(t, client, question())
		primary.become(succeed)
		other := question()
		other.Model = "other"
		wantAnswerFrom(t, client, other, "primary")
		wantAnswerFrom(t, client, question(), "spare")
	})
}

func TestOneRequestsRetriesAreOnePieceOfEvidence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary, spare := named("primary", failAs(skyl.ErrServer)), named("spare", failAs(skyl.ErrBadRequest), succeed)
		client := skyl.New(primary, fallBackTo(spare), skyl.WithMaxRetries(10))
		_, err := client.Complete(t.Context(), question())
		wantIs(t, err, skyl.ErrServer)
		primary.become(failAs(skyl.ErrServer))
		before := primary.attempts()
		for range 2 { // the first might be a probe
			wantAnswerFrom(t, client, question(), "spare")
		}
		wantAttempts(t, primary, before+2)
	})
}

func TestStreamsThatKeepBreakingSkipTheirTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := streaming([]beat{text("a"), then(failAs(skyl.ErrConnection))})
		client := skyl.New(primary, fallBackTo(named("spare", succeed)))
		for range 4 {
			_, err := collect(t.Context(), client, question())
			wantIs(t, err, skyl.ErrConnection)
		}
		resp, err := collect(t.Context(), client, question())
		wantText(t, resp, err, "from spare")
	})
}

func TestAFallbacksHintDoesNotHurryThePrimarysRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 50
		var lost int
		for range calls {
			primary := named("primary", failAs(skyl.ErrServer))
			time.AfterFunc(200*time.Millisecond, func() { primary.become(succeed) })
			client := skyl.New(primary, fallBackTo(named("spare", limitedFor(10*time.Millisecond))))
			if _, err := client.Complete(t.Context(), question()); err != nil {
				lost++
			}
		}
		if lost > 2 { // three backoffs are that short once in 750 times
			t.Errorf("%d of %d calls were lost", lost, calls)
		}
	})
}

func TestAHookThatCancelsStopsAFailover(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spare := named("spare", succeed)
	client := skyl.New(newFake(failAs(skyl.ErrServer)), fallBackTo(spare),
		skyl.WithHook(func(context.Context, skyl.HookEvent) { cancel() }))
	_, err := client.Complete(ctx, question())
	wantIs(t, err, context.Canceled, skyl.ErrServer)
	wantAttempts(t, spare, 0)
}

// tiered fails the requests that have no options.
type tiered struct{ *fake }

func (p tiered) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	if req.ProviderOptions == nil {
		return p.fake.Complete(ctx, req)
	}
	return answer("from spare"), nil
}

func TestAFallbackOnTheSameModelHasItsOwnHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		both := tiered{newFake(failAs(skyl.ErrServer))}
		otherTier := skyl.Fallback{Provider: both, ProviderOptions: map[string]any{"service_tier": "priority"}}
		failUntilSkipped(t, skyl.New(both, skyl.WithFallback(otherTier)), question())
		wantAttempts(t, both.fake, 5)
	})
}

func TestOneCallersTimeoutsDoNotSkipThePrimary(t *testing.T) {
	for name, c := range map[string]struct {
		options []skyl.Option
		calls   int
		spare   step
	}{
		"a long request's retries": {calls: 1, spare: failAs(skyl.ErrContextLength)},
		"a hasty setting":          {[]skyl.Option{skyl.WithTimeout(100 * time.Millisecond)}, 10, succeed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var hooks journal
				client := skyl.New(named("primary", hang), fallBackTo(named("spare", c.spare)),
					skyl.WithTimeout(10*time.Second), hooks.option())
				for range c.calls {
					_, _ = client.With(c.options...).Complete(t.Context(), question()) // only health is judged
				}
				if slices.ContainsFunc(hooks.events, func(e skyl.HookEvent) bool { return e.Health != "" }) {
					t.Errorf("the primary was skipped: %+v", hooks.events)
				}
			})
		})
	}
}

func TestATimeoutThatCameWithTheProviderIsEvidenceHoweverShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", hang)
		base := skyl.New(newFake(succeed), fallBackTo(named("spare", succeed)))
		failUntilSkipped(t, base.With(skyl.WithProvider(primary), skyl.WithTimeout(100*time.Millisecond)), question())
		wantAttempts(t, primary, 5)
	})
}
