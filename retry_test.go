package skyl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestMaxRetries(t *testing.T) {
	for _, c := range []struct {
		opts []skyl.Option
		want int
	}{
		{nil, 4},
		{[]skyl.Option{skyl.WithMaxRetries(0)}, 1},
		{[]skyl.Option{skyl.WithMaxRetries(5)}, 6},
		{[]skyl.Option{skyl.WithMaxRetries(-1), nil}, 4},
		{[]skyl.Option{skyl.WithMaxRetries(100)}, 101},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFake(failAs(skyl.ErrServer))
			_, err := skyl.New(f, c.opts...).Complete(t.Context(), question())
			wantAttempts(t, f, c.want)
			if !strings.Contains(err.Error(), fmt.Sprintf("after %d attempt", c.want)) {
				t.Errorf("%q does not count %d attempts", err, c.want)
			}
		})
	}
}

func TestOnlyTransientErrorsAreRetried(t *testing.T) {
	plain := func(err error) step { return func(context.Context) error { return err } }
	retried := map[string]step{
		"rate limit": failAs(skyl.ErrRateLimit), "server": failAs(skyl.ErrServer),
		"timeout": failAs(skyl.ErrTimeout), "connection": failAs(skyl.ErrConnection),
		"bare kind":     plain(fmt.Errorf("mine: %w", skyl.ErrServer)),
		"told to retry": failWith(skyl.Error{Kind: skyl.ErrBadRequest, ShouldRetry: new(true)}),
	}
	final := map[string]step{
		"auth": failAs(skyl.ErrAuth), "quota": failAs(skyl.ErrQuota), "not found": failAs(skyl.ErrNotFound),
		"bad request": failAs(skyl.ErrBadRequest), "context length": failAs(skyl.ErrContextLength),
		"unsupported": failAs(skyl.ErrUnsupported), "refusal": failAs(skyl.ErrRefusal), "bad output": failAs(skyl.ErrBadOutput),
		"no kind": failAs(nil), "foreign error": plain(errors.New("boom")),
		"told not to retry":    failWith(skyl.Error{Kind: skyl.ErrServer, ShouldRetry: new(false)}),
		"quota, told to retry": failWith(skyl.Error{Kind: skyl.ErrQuota, ShouldRetry: new(true), RetryAfter: time.Second}),
	}
	for want, steps := range map[int]map[string]step{2: retried, 1: final} {
		for name, first := range steps {
			synctest.Test(t, func(t *testing.T) {
				f := named(name, first, succeed)
				if _, err := skyl.New(f).Complete(t.Context(), question()); (err == nil) != (want == 2) {
					t.Errorf("%s: the error is %v", name, err)
				}
				wantAttempts(t, f, want)
			})
		}
	}
}

func TestPatientBatchJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ceilings := []int{1, 2, 4, 8, 16, 32, 64, 120}
		longest := make([]time.Duration, len(ceilings))
		for range 200 {
			f := newFake(failAs(skyl.ErrServer))
			_, err := skyl.New(f, skyl.WithMaxRetries(8), skyl.WithRetryDelay(time.Second, 2*time.Minute)).Complete(t.Context(), question())
			wantIs(t, err, skyl.ErrServer)
			wantAttempts(t, f, 9)
			for n, gap := range f.gaps() {
				longest[n] = max(longest[n], gap)
			}
		}
		for n, seconds := range ceilings {
			if ceiling := time.Duration(seconds) * time.Second; longest[n] > ceiling || longest[n] < ceiling*3/4 {
				t.Errorf("the longest wait after attempt %d is %v, want just under %v", n, longest[n], ceiling)
			}
		}
	})
}

func TestHintComesBeforeBackoffForThatWaitOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(limitedFor(100*time.Second), failAs(skyl.ErrServer), succeed)
		resp, err := skyl.New(f).Complete(t.Context(), question())
		wantText(t, resp, err, "from fake")
		if gaps := f.gaps(); gaps[0] < 100*time.Second || gaps[0] > 120*time.Second || gaps[1] > time.Second {
			t.Errorf("the waits are %v, want 100 to 120 s, then at most 1 s", gaps)
		}
	})
}

func TestDayLongHintIsCappedAnnouncedAndReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hooks journal
		f := newFake(limitedFor(24 * time.Hour))
		_, err := skyl.New(f, hooks.option()).Complete(t.Context(), question())
		wantAttempts(t, f, 4)
		for n, gap := range f.gaps() {
			if gap < 4*time.Minute || gap > 5*time.Minute || hooks.events[n].RetryIn != gap {
				t.Errorf("wait %d is %v, announced as %v", n, gap, hooks.events[n].RetryIn)
			}
		}
		if e, ok := errors.AsType[*skyl.Error](err); !ok || e.RetryAfter != 24*time.Hour {
			t.Errorf("the error %v does not carry the hint", err)
		}
	})
}

func TestWaitPastTheDeadlineIsNotBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		var hooks journal
		start := time.Now()
		_, err := skyl.New(newFake(limitedFor(30*time.Second)), hooks.option()).Complete(ctx, question())
		wantIs(t, err, context.DeadlineExceeded, skyl.ErrRateLimit)
		if waited := time.Since(start); waited != 0 || hooks.events[0].WillRetry {
			t.Errorf("waited %v, and the hook was told %+v", waited, hooks.events[0])
		}
	})
}

func TestCancellationKeepsTheProvidersLastError(t *testing.T) {
	for name, f := range map[string]*fake{
		"while waiting":       newFake(limitedFor(time.Minute)),
		"in the next attempt": newFake(limitedFor(time.Second), hang),
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(10*time.Second, cancel)
			start := time.Now()
			_, err := skyl.New(f).Complete(ctx, question())
			wantIs(t, err, context.Canceled, skyl.ErrRateLimit)
			if waited := time.Since(start); waited != 10*time.Second {
				t.Errorf("%s: returned after %v", name, waited)
			}
		})
	}
}

func TestCancelledContextSendsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f := newFake(succeed)
	_, err := skyl.New(f).Complete(ctx, question())
	wantIs(t, err, context.Canceled)
	wantAttempts(t, f, 0)
}

func TestAttemptTimeoutIsNotTheCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(hang)
		_, err := skyl.New(f).Complete(t.Context(), question())
		if !errors.Is(err, skyl.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the error is %v", err)
		}
		wantAttempts(t, f, 4)
		if gap := f.gaps()[0]; gap < 10*time.Minute || gap > 10*time.Minute+time.Second/2 {
			t.Errorf("the second attempt began after %v", gap)
		}
	})
}

func TestCallersDeadlineIsNotAnAttemptTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		f := newFake(hang)
		_, err := skyl.New(f).Complete(ctx, question())
		if errors.Is(err, skyl.ErrTimeout) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the error is %v", err)
		}
		wantAttempts(t, f, 1)
	})
}

func TestTimeoutThatIsNotPositiveIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resp, err := skyl.New(newFake(sleepFor(24*time.Hour)), skyl.WithTimeout(0)).Complete(t.Context(), question())
		wantText(t, resp, err, "from fake")
	})
}

func TestFinalErrorUnwrapsToTheLastFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("cause")
		f := newFake(failAs(skyl.ErrServer), failWith(skyl.Error{Kind: skyl.ErrContextLength, StatusCode: 400, Cause: cause}))
		_, err := skyl.New(f).Complete(t.Context(), question())
		wantIs(t, err, skyl.ErrContextLength, skyl.ErrBadRequest, cause)
		if e, ok := errors.AsType[*skyl.Error](err); !ok || e.StatusCode != http.StatusBadRequest || errors.Is(err, skyl.ErrServer) {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestRejectedReasoningGetsOneAttemptWithout(t *testing.T) {
	reasoned := func() *skyl.Request {
		req, signed := question(), &skyl.Opaque{Provider: "fake", Data: "signature"}
		req.Messages = append(req.Messages, skyl.Message{Role: skyl.RoleAssistant, Parts: []skyl.Part{
			skyl.Reasoning{Text: "hm", Opaque: signed}, skyl.Text{Text: "Hi", Opaque: signed},
		}}, skyl.UserText("And?"))
		return req
	}
	rejected := failWith(skyl.Error{Kind: skyl.ErrBadRequest, ReasoningRejected: true})

	var hooks journal
	f, req := newFake(rejected, succeed), reasoned()
	resp, err := skyl.New(f, skyl.WithMaxRetries(0), hooks.option()).Complete(t.Context(), req)
	wantText(t, resp, err, "from fake")
	if sent := f.requests[1].Messages[1]; !reflect.DeepEqual(sent, skyl.AssistantText("Hi")) {
		t.Errorf("the second attempt sent %+v", sent)
	}
	if len(resp.Warnings) != 1 || len(hooks.events) != 2 || !reflect.DeepEqual(req, reasoned()) {
		t.Errorf("warnings %q, %d hook events, and the caller's request is now %+v", resp.Warnings, len(hooks.events), req)
	}

	for want, req := range map[int]*skyl.Request{2: reasoned(), 1: question()} {
		f = newFake(rejected)
		_, err = skyl.New(f).Complete(t.Context(), req)
		wantIs(t, err, skyl.ErrBadRequest)
		wantAttempts(t, f, want)
	}
}

func TestRetryBudgetLeavesASmallReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(failAs(skyl.ErrServer))
		client := skyl.New(f, skyl.WithRetryBudget(0), skyl.WithRetryDelay(time.Millisecond, time.Millisecond))
		var err error
		for range 100 {
			_, err = client.Complete(t.Context(), question())
		}
		wantIs(t, err, skyl.ErrRetryBudget, skyl.ErrServer)
		if retries := f.attempts() - 100; retries < 5 || retries > 20 || !strings.Contains(err.Error(), "budget") {
			t.Errorf("%d retries, and the error is %q", retries, err)
		}

		time.Sleep(5 * time.Minute)
		f.become(failAs(skyl.ErrServer), succeed)
		resp, err := client.Complete(t.Context(), question())
		wantText(t, resp, err, "from fake")
	})
}

func TestNilProviderPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("New(nil) did not panic")
		}
	}()
	skyl.New(nil)
}
