package skyl_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestWithLeavesTheOriginalAsItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks journal
		primary, pacer := named("primary", failAs(skyl.ErrServer)), &gate{step: succeed}
		original := skyl.New(primary, skyl.WithMaxRetries(1))
		derived := original.With(
			skyl.WithMaxRetries(0), skyl.WithPacer(pacer), hooks.option(), fallBackTo(named("spare", succeed)), nil)
		wantAnswerFrom(t, derived, question(), "spare")
		wantAnswerFrom(t, original.With(skyl.WithProvider(named("other", succeed))), question(), "other")

		_, err := original.Complete(t.Context(), question())
		wantIs(t, err, skyl.ErrServer)
		wantAttempts(t, primary, 1+2)
		if len(hooks.events) != 2 || len(pacer.admissions) != 1 {
			t.Errorf("%d events and %d admissions, want only the derived client's",
				len(hooks.events), len(pacer.admissions))
		}
	})
}

func TestClientsFromOneDoNotGetEachOthersAdditions(t *testing.T) {
	var heard []string
	hook := func(name string) skyl.Option {
		return skyl.WithHook(func(context.Context, skyl.HookEvent) { heard = append(heard, name) })
	}
	// Three of each leave spare capacity for an append to share.
	broke := named("broke", failAs(skyl.ErrQuota))
	base := skyl.New(broke, hook("1"), hook("2"), hook("3"), fallBackTo(broke), fallBackTo(broke), fallBackTo(broke))
	first := base.With(hook("first"), fallBackTo(named("first", succeed)))
	base.With(hook("second"), fallBackTo(named("second", succeed)))
	wantAnswerFrom(t, first.With(), question(), "first")
	if want := []string{"1", "2", "3", "first"}; !slices.Equal(heard[:4], want) {
		t.Errorf("the hooks ran as %q, want %q", heard[:4], want)
	}
}

// An unhashable provider cannot be a map's key.
type unhashable struct {
	*fake
	_ []int
}

func TestHealthIsSharedThroughWithAndNotBetweenNews(t *testing.T) {
	for name, wrap := range map[string]func(*fake) skyl.Provider{
		"pointer":    func(f *fake) skyl.Provider { return f },
		"unhashable": func(f *fake) skyl.Provider { return unhashable{fake: f} },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				primary, spare := named("primary", failAs(skyl.ErrServer)), fallBackTo(named("spare", succeed))
				provider := wrap(primary)
				original := skyl.New(provider, spare)
				failUntilSkipped(t, original.With(skyl.WithTimeout(time.Minute)), question())
				primary.become(succeed)
				wantAnswerFrom(t, original, question(), "spare")
				wantAnswerFrom(t, original.With(skyl.WithMaxRetries(0)), question(), "spare")
				wantAnswerFrom(t, skyl.New(provider, spare), question(), "primary")
			})
		})
	}
}

func TestProvidersOfOneNameHaveTheirOwnHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		east := skyl.New(named("primary", failAs(skyl.ErrServer)), fallBackTo(named("spare", succeed)))
		failUntilSkipped(t, east, question())
		wantAnswerFrom(t, east.With(skyl.WithProvider(named("primary", succeed))), question(), "primary")
	})
}

func TestWithSharesThePacerAndTheBudgetUnlessReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, pacer := newFake(failAs(skyl.ErrServer)), &gate{step: succeed}
		original := skyl.New(f, skyl.WithPacer(pacer), skyl.WithRetryBudget(0), skyl.WithRetryDelay(1, 1))
		spendBudget(t, original.With(skyl.WithTimeout(time.Minute)), question())
		wantAttempts(t, f, len(pacer.admissions))

		f.become(failAs(skyl.ErrServer), failAs(skyl.ErrServer), succeed)
		_, err := original.Complete(t.Context(), question())
		wantIs(t, err, skyl.ErrRetryBudget)
		wantAnswerFrom(t, original.With(skyl.WithRetryBudget(0)), question(), "fake")
	})
}
