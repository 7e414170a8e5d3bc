package skyl_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func fallBackTo(f *fake) skyl.Option {
	return skyl.WithFallback(skyl.Fallback{Provider: f, Model: f.name + "-model"})
}

func TestFailoverIsImmediate(t *testing.T) {
	for _, kind := range []error{
		skyl.ErrRateLimit, skyl.ErrServer, skyl.ErrTimeout, skyl.ErrConnection,
		skyl.ErrQuota, skyl.ErrAuth, skyl.ErrNotFound, skyl.ErrUnsupported, skyl.ErrContextLength,
	} {
		synctest.Test(t, func(t *testing.T) {
			var hooks journal
			start := time.Now()
			primary := named("primary", failWith(skyl.Error{Kind: kind, RetryAfter: 24 * time.Hour}))
			client := skyl.New(primary, fallBackTo(named("spare", succeed)), skyl.WithMaxRetries(0), hooks.option())
			resp, err := client.Complete(t.Context(), question())
			wantText(t, resp, err, "from spare")
			if resp.Provider != "spare" || resp.Model != "spare-model" || time.Since(start) != 0 {
				t.Errorf("%v: %s/%s answered after %v", kind, resp.Provider, resp.Model, time.Since(start))
			}
			if e := hooks.events; !e[0].WillRetry || e[0].Fallback || !e[1].Fallback || e[1].Provider != "spare" || e[1].Attempt != 1 {
				t.Errorf("%v: the hooks saw %+v", kind, e)
			}
		})
	}
}

func TestSomeFailuresNeverFailOver(t *testing.T) {
	for _, primary := range []*fake{
		newFake(failAs(skyl.ErrBadRequest)), newFake(failAs(skyl.ErrRefusal)), newFake(failAs(nil)), newFake(hang),
		streaming([]beat{text("a"), then(failAs(skyl.ErrServer))}),
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(time.Second, cancel).Stop()
			spare := named("spare", succeed)
			if _, err := collect(ctx, skyl.New(primary, fallBackTo(spare)), question()); err == nil {
				t.Error("the call succeeded")
			}
			wantAttempts(t, spare, 0)
		})
	}
}

func TestRetriesCountRoundsAndTheErrorListsEachTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", failWith(skyl.Error{Kind: skyl.ErrServer, Message: "down"}))
		broke := named("broke", failWith(skyl.Error{Kind: skyl.ErrQuota, Message: "empty"}))
		spare := named("spare", failWith(skyl.Error{Kind: skyl.ErrConnection, Message: "reset"}))
		_, err := skyl.New(primary, fallBackTo(broke), fallBackTo(spare), skyl.WithMaxRetries(2)).Complete(t.Context(), question())
		wantAttempts(t, primary, 3)
		wantAttempts(t, broke, 1)
		wantAttempts(t, spare, 3)
		wantIs(t, err, skyl.ErrServer, skyl.ErrQuota, skyl.ErrConnection)
		for _, want := range []string{"primary/m: server error: down", "broke/broke-model", "spare/spare-model", "7 attempts"} {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q lacks %q", err, want)
			}
		}
		if e, _ := errors.AsType[*skyl.Error](err); e.Message != "reset" {
			t.Errorf("errors.As finds %v, which is not the last failure", e)
		}
	})
}

func TestATargetsHintHoldsOnlyThatTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		primary := named("primary", limitedFor(time.Minute))
		resp, err := skyl.New(primary, fallBackTo(named("spare", failAs(skyl.ErrServer), succeed))).Complete(t.Context(), question())
		wantText(t, resp, err, "from spare")
		wantAttempts(t, primary, 1)
		if waited := time.Since(start); waited > time.Second/2 {
			t.Errorf("waited %v", waited)
		}
	})
}

func TestAFallbackHasItsOwnOptionsPacerAndTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusing, own := &gate{step: limitedFor(time.Hour)}, &gate{step: succeed}
		primary, spare := named("primary", succeed), named("spare", sleepFor(time.Minute))
		req := question()
		req.ProviderOptions = map[string]any{"for": "primary"}
		client := skyl.New(primary, skyl.WithPacer(refusing), skyl.WithTimeout(time.Second),
			skyl.WithFallback(skyl.Fallback{Provider: spare, Pacer: own, Timeout: time.Hour}))
		resp, err := client.Complete(t.Context(), req)
		wantText(t, resp, err, "from spare")
		wantAttempts(t, primary, 0)
		if sent := spare.requests[0]; sent.ProviderOptions != nil || sent.Model != "m" || req.ProviderOptions == nil {
			t.Errorf("the fallback got %+v", sent)
		}
		if !refusing.admissions[0].HasFallback || own.admissions[0].HasFallback || len(own.outcomes) != 1 {
			t.Errorf("admissions %+v and %+v", refusing.admissions, own.admissions)
		}
	})
}

func TestFailoverSpendsNoBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := skyl.New(named("primary", failAs(skyl.ErrContextLength)), fallBackTo(named("spare", succeed)), skyl.WithRetryBudget(0))
		for range 100 {
			resp, err := client.Complete(t.Context(), question())
			wantText(t, resp, err, "from spare")
		}
	})
}

func TestFailingTargetIsSkippedThenProbed(t *testing.T) {
	for name, failure := range map[string]step{
		"server": failAs(skyl.ErrServer), "auth": failAs(skyl.ErrAuth), "quota": failAs(skyl.ErrQuota), "hang": hang,
	} {
		synctest.Test(t, func(t *testing.T) {
			var hooks journal
			primary := named("primary", failure)
			client := skyl.New(primary, fallBackTo(named("spare", succeed)), hooks.option())
			ask := func() string {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				resp, err := client.Complete(ctx, question())
				if err != nil {
					return err.Error()
				}
				return resp.Provider
			}
			for range 100 {
				ask()
			}
			if who := ask(); who != "spare" || primary.attempts() > 10 {
				t.Errorf("%s: got %q, and the primary had %d attempts", name, who, primary.attempts())
			}
			primary.become(succeed)
			time.Sleep(30 * time.Second)
			if probe, next := ask(), ask(); probe != "primary" || next != "primary" {
				t.Errorf("%s: after recovery %s and %s answered", name, probe, next)
			}
			var changes string
			for _, e := range hooks.events {
				if e.Health != "" {
					changes += e.Provider + " " + string(e.Health) + ";"
				}
			}
			if changes != "primary skipped;primary restored;" {
				t.Errorf("%s: the hooks reported %q", name, changes)
			}
		})
	}
}

func TestFaultsOfOneRequestDoNotSkipATarget(t *testing.T) {
	primary := named("primary", failAs(skyl.ErrContextLength))
	client := skyl.New(primary, fallBackTo(named("spare", succeed)))
	for range 50 {
		resp, err := client.Complete(t.Context(), question())
		wantText(t, resp, err, "from spare")
	}
	wantAttempts(t, primary, 50)
}

func TestSkippedTargetsAreTriedWhenNothingElseIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary, spare := named("primary", failAs(skyl.ErrServer)), named("spare", failAs(skyl.ErrServer))
		client := skyl.New(primary, fallBackTo(spare), skyl.WithMaxRetries(0))
		for range 20 {
			_, err := client.Complete(t.Context(), question())
			wantIs(t, err, skyl.ErrServer)
		}
		spare.become(succeed)
		resp, err := client.Complete(t.Context(), question())
		wantText(t, resp, err, "from spare")
	})
}
