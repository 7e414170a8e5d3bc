package skyl_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestAHintsWaitIsDrawnWithinTheTimeLeft(t *testing.T) {
	const hint, limit, calls = 10 * time.Second, 11 * time.Second, 200
	for name, c := range map[string]struct {
		deadline, maxWait, answer time.Duration
	}{
		"deadline":                {deadline: limit, answer: 100 * time.Millisecond},
		"deadline, a slow answer": {deadline: limit, answer: 800 * time.Millisecond},
		"longest wait":            {deadline: time.Hour, maxWait: limit, answer: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFake(sleepFor(c.answer))
				client := skyl.New(f, skyl.WithMaxWait(c.maxWait))
				wantAnswerFrom(t, client, question(), "fake")
				waits := map[time.Duration]bool{}
				for range calls {
					f.become(limitedFor(hint), sleepFor(c.answer))
					start := time.Now()
					resp, err := askWithin(t, client, c.deadline)
					wantText(t, resp, err, "from fake")
					wait := time.Since(start) - c.answer
					if wait < hint || wait >= limit {
						t.Fatalf("waited %v", wait)
					}
					waits[wait] = true
				}
				if len(waits) < calls*9/10 {
					t.Errorf("only %d different waits: the jitter is gone", len(waits))
				}
			})
		})
	}
}

func TestMaxWaitLeavesALongHintToTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := newFake(limitedFor(time.Minute), succeed), time.Now()
		client := skyl.New(f, skyl.WithMaxWait(time.Minute))
		_, err := client.Complete(t.Context(), question())
		if e, ok := errors.AsType[*skyl.Error](err); !ok || e.RetryAfter != time.Minute || time.Since(start) != 0 {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		if errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%q poses as the caller's deadline", err)
		}
		for _, none := range []time.Duration{0, -1} {
			f.become(limitedFor(time.Minute), succeed)
			wantAnswerFrom(t, client.With(skyl.WithMaxWait(none)), question(), "fake")
		}
	})
}

func TestMaxWaitBoundsNeitherBackoffNorTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := skyl.New(newFake(failAs(skyl.ErrServer), sleepFor(time.Minute)), skyl.WithPacer(&gate{step: succeed}),
			skyl.WithMaxWait(time.Millisecond), skyl.WithRetryDelay(time.Hour, time.Hour))
		wantAnswerFrom(t, client, question(), "fake")
	})
}

func TestMaxWaitHoldsAPacerThatDoesNotReadIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, pacer, start := newFake(succeed), &gate{step: hang}, time.Now()
		client := skyl.New(f, skyl.WithPacer(pacer), skyl.WithMaxWait(time.Second))
		_, err := client.Complete(t.Context(), question())
		wantIs(t, err, skyl.ErrRateLimit)
		wantAttempts(t, f, 0)
		if waited := time.Since(start); waited.Round(time.Second/10) != time.Second || errors.Is(err, context.Canceled) {
			t.Errorf("got %q after %v", err, waited)
		}
		if len(pacer.admissions) != 1 || pacer.admissions[0].MaxWait != time.Second {
			t.Errorf("admissions %+v", pacer.admissions)
		}
		wantAnswerFrom(t, client.With(fallBackTo(named("spare", succeed))), question(), "spare")
	})
}

func TestOnlyALimitOrAnOverloadHoldsOthers(t *testing.T) {
	for _, c := range []struct {
		kind   error
		status int
		holds  bool
	}{
		{skyl.ErrRateLimit, 429, true},
		{skyl.ErrServer, 503, true},
		{skyl.ErrServer, 529, true},
		{skyl.ErrServer, 500, false},
		{skyl.ErrBadRequest, 400, false},
		{skyl.ErrNotFound, 404, false},
		{skyl.ErrAuth, 401, false},
	} {
		pacer := &gate{step: succeed}
		f := newFake(failWith(skyl.Error{Kind: c.kind, StatusCode: c.status, RetryAfter: time.Minute}))
		_, err := skyl.New(f, skyl.WithPacer(pacer), skyl.WithMaxRetries(0)).Complete(t.Context(), question())
		wantIs(t, err, c.kind)
		if hint := pacer.outcomes[0].RetryAfter; (hint > 0) != c.holds {
			t.Errorf("a %d told the pacer to hold others for %v", c.status, hint)
		}
	}
}
