package skyl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func questionOf(scope string) *skyl.Request {
	req := question()
	req.Scope = scope
	return req
}

// onlyFor takes s for the calls of one scope, and answers the others.
func onlyFor(scope string, s step) step {
	return func(ctx context.Context) error {
		if skyl.ScopeOf(ctx) == scope {
			return s(ctx)
		}
		return nil
	}
}

func TestTheScopeReachesProvidersAndPacers(t *testing.T) {
	var seen []string
	note := func(ctx context.Context) error {
		seen = append(seen, skyl.ScopeOf(ctx))
		return nil
	}
	pacer := &gate{step: succeed}
	client := skyl.New(&capable{fake: newFake(note)}, skyl.WithPacer(pacer))
	_, completeErr := client.Complete(t.Context(), questionOf("a"))
	_, streamErr := collect(t.Context(), client, questionOf("b"))
	_, embedErr := client.Embed(t.Context(), &skyl.EmbedRequest{Model: "m", Inputs: []string{"x"}, Scope: "c"})
	_, countErr := client.CountTokens(t.Context(), questionOf("d"))
	if err := errors.Join(completeErr, streamErr, embedErr, countErr); err != nil {
		t.Fatal(err)
	}
	if want := []string{"a", "b", "c", "d"}; !slices.Equal(seen, want) {
		t.Errorf("the provider saw %q, want %q", seen, want)
	}
	for i, want := range []string{"a", "b", "c"} {
		if got := pacer.admissions[i].Scope; got != want {
			t.Errorf("the pacer saw %q, want %q", got, want)
		}
	}
}

func TestACallInsideAnotherDoesNotInheritItsScope(t *testing.T) {
	inner := skyl.New(newFake(onlyFor("outer", failAs(skyl.ErrAuth))))
	outer := skyl.New(named("outer", func(ctx context.Context) error {
		_, err := inner.Complete(ctx, question())
		return err
	}))
	wantAnswerFrom(t, outer, questionOf("outer"), "outer")
}

func TestARefusedKeyOrQuotaIsHeldAgainstItsScopeAlone(t *testing.T) {
	for _, kind := range []error{skyl.ErrAuth, skyl.ErrQuota, skyl.ErrRateLimit} {
		synctest.Test(t, func(t *testing.T) {
			primary := named("primary", onlyFor("bad", failAs(kind)))
			client := skyl.New(primary, fallBackTo(named("spare", succeed)))
			failUntilSkipped(t, client, questionOf("bad"))
			wantAttempts(t, primary, 5)
			wantAnswerFrom(t, client, questionOf("good"), "primary")
			wantAnswerFrom(t, client, question(), "primary")
			wantAnswerFrom(t, client, questionOf("bad"), "spare")
			wantAttempts(t, primary, 7)
		})
	}
}

func TestAnOutageThatOneScopeMetIsKnownToAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", failAs(skyl.ErrServer))
		client := skyl.New(primary, fallBackTo(named("spare", succeed)))
		failUntilSkipped(t, client, questionOf("a"))
		wantAnswerFrom(t, client, questionOf("b"), "spare")
		wantAttempts(t, primary, 5)
	})
}

func TestACallersOwnFailureWithNoScopeIsHeldAgainstNobody(t *testing.T) {
	for _, kind := range []error{skyl.ErrAuth, skyl.ErrRateLimit, skyl.ErrServer} {
		synctest.Test(t, func(t *testing.T) {
			pacer := &gate{step: succeed}
			primary := named("primary", failWith(skyl.Error{Kind: kind, CallerOnly: true, RetryAfter: time.Hour}))
			client := skyl.New(primary, skyl.WithPacer(pacer), fallBackTo(named("spare", succeed)))
			failUntilSkipped(t, client, question())
			wantAttempts(t, primary, 10)
			if o := pacer.outcomes[0]; o.RetryAfter != 0 || o.Err == nil || errors.Is(o.Err, kind) {
				t.Errorf("%v: the pacer was told %+v", kind, o)
			}
		})
	}
}

// spendBudget makes failing calls until the budget refuses a retry.
func spendBudget(t *testing.T, client *skyl.Client, req *skyl.Request) {
	t.Helper()
	for range 20 {
		if _, err := client.Complete(t.Context(), req); errors.Is(err, skyl.ErrRetryBudget) {
			return
		}
	}
	t.Fatal("the budget was never spent")
}

func TestEachScopeHasItsOwnBudgetForRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(failAs(skyl.ErrRateLimit))
		client := skyl.New(f, skyl.WithRetryBudget(0), skyl.WithRetryDelay(1, 1))
		spendBudget(t, client, questionOf("greedy"))
		for _, c := range []struct {
			scope string
			kind  error
		}{{"other", skyl.ErrRateLimit}, {"", skyl.ErrRateLimit}, {"greedy", skyl.ErrServer}} {
			f.become(failAs(c.kind), succeed)
			wantAnswerFrom(t, client, questionOf(c.scope), "fake")
		}
	})
}

func TestScopesShareTheBudgetForAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(failAs(skyl.ErrServer))
		client := skyl.New(f, skyl.WithRetryBudget(0), skyl.WithRetryDelay(1, 1))
		const calls, reserve = 100, 10
		for i := range calls {
			_, err := client.Complete(t.Context(), questionOf(fmt.Sprint("tenant ", i)))
			wantIs(t, err, skyl.ErrServer)
		}
		wantAttempts(t, f, calls+reserve)
	})
}

func TestAFallbacksRetriesSpendNoneOfThePrimarys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary, spare := named("primary"), named("spare", failAs(skyl.ErrServer))
		client := skyl.New(primary, fallBackTo(spare), skyl.WithRetryBudget(0), skyl.WithRetryDelay(1, 1))
		for range 4 {
			primary.become(limitedFor(time.Second), succeed)
			wantAnswerFrom(t, client, question(), "primary")
			spare.become(failAs(skyl.ErrServer))
		}
		wantAttempts(t, primary, 8)
	})
}

func TestABadModelSpendsOnlyWhatItHasEarned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, bad := newFake(succeed), question()
		bad.Model = "bad"
		client := skyl.New(f, skyl.WithRetryBudget(0.1), skyl.WithRetryDelay(1, 1))
		for range 100 {
			wantAnswerFrom(t, client, question(), "fake")
		}
		f.become(failAs(skyl.ErrServer))
		spendBudget(t, client, bad)
		f.become(failAs(skyl.ErrServer), succeed)
		wantAnswerFrom(t, client, question(), "fake")
	})
}
