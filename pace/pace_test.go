package pace_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
)

// waitOf admits a, ends it with outcome, and returns how long it waited.
func waitOf(t *testing.T, p skyl.Pacer, a skyl.Admission, outcome skyl.Outcome) time.Duration {
	t.Helper()
	start := time.Now()
	done, err := p.Admit(t.Context(), a)
	if err != nil {
		t.Error(err)
		return 0
	}
	done(outcome)
	return time.Since(start).Round(time.Millisecond)
}

func used(input, output int) skyl.Outcome {
	return skyl.Outcome{Usage: skyl.Usage{InputTokens: input, OutputTokens: output}}
}

func rejected(hint time.Duration) skyl.Outcome {
	return skyl.Outcome{Err: &skyl.Error{Kind: skyl.ErrRateLimit}, RetryAfter: hint, MaxHold: time.Minute}
}

func TestWhatTheNextCallWaits(t *testing.T) {
	model := func(name string) skyl.Admission { return skyl.Admission{Model: name, InputTokens: 100} }
	headers := used(1, 1)
	headers.RateLimit.Requests = skyl.Quota{Limit: 30, Reset: 2 * time.Second}
	cached := used(600, 0)
	cached.Usage.CacheReadTokens = 600
	for name, c := range map[string]struct {
		limits      pace.Limits
		outcome     skyl.Outcome
		next        string
		least, most time.Duration
	}{
		"no limits":                  {pace.Limits{}, used(1e6, 1e6), "a", 0, 0},
		"requests":                   {pace.Limits{RequestsPerMinute: 30}, used(1, 1), "b", 2 * time.Second, 2 * time.Second},
		"a burst":                    {pace.Limits{RequestsPerMinute: 30, Burst: time.Minute}, used(1, 1), "a", 0, 0},
		"more tokens than reserved":  {pace.Limits{TokensPerMinute: 6000, Burst: time.Second}, used(300, 200), "a", 5 * time.Second, 5 * time.Second},
		"an error gives tokens back": {pace.Limits{TokensPerMinute: 6000, Burst: time.Second}, skyl.Outcome{Err: skyl.ErrServer}, "a", 0, 0},
		"input alone":                {pace.Limits{InputTokensPerMinute: 6000, Burst: time.Second}, used(300, 9000), "a", 3 * time.Second, 3 * time.Second},
		"cached input is free":       {pace.Limits{InputTokensPerMinute: 6000, Burst: time.Second}, cached, "a", 0, 0},
		"output alone":               {pace.Limits{OutputTokensPerMinute: 6000, Burst: time.Second}, used(9000, 200), "a", 2 * time.Second, 2 * time.Second},
		"a model of its own":         {pace.Limits{RequestsPerMinute: 1, Models: map[string]pace.Limits{"b": {}}}, used(1, 1), "b", 0, 0},
		"headers":                    {pace.Limits{}, headers, "a", 2 * time.Second, 2 * time.Second},
		"another's hint":             {pace.Limits{}, rejected(10 * time.Second), "a", 10 * time.Second, 11 * time.Second},
		"a hint past the cap":        {pace.Limits{}, rejected(time.Hour), "a", time.Minute, time.Minute},
		"another model's hint":       {pace.Limits{}, rejected(10 * time.Second), "b", 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := pace.New(c.limits)
			waitOf(t, p, model("a"), c.outcome)
			if wait := waitOf(t, p, model(c.next), used(1, 1)); wait < c.least || wait > c.most {
				t.Errorf("%s: it waited %v", name, wait)
			}
		})
	}
}

func TestPatientWaitersAreServedInOrderAndLowOnesLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, order := pace.New(pace.Limits{RequestsPerMinute: 60}), make(chan rune, 6)
		for _, name := range "AbcDeF" { // capitals are of normal priority
			a := skyl.Admission{}
			if unicode.IsLower(name) {
				a.Priority = skyl.PriorityLow
			}
			go func() {
				waitOf(t, p, a, used(1, 1))
				order <- name
			}()
			synctest.Wait()
		}
		if got := string([]rune{<-order, <-order, <-order, <-order, <-order, <-order}); got != "ADFbce" {
			t.Errorf("the order is %s", got)
		}
	})
}

func TestAHoldIsReleasedGradually(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, waits := pace.New(pace.Limits{}), make([]time.Duration, 100)
		waitOf(t, p, skyl.Admission{}, rejected(20*time.Second))
		var callers sync.WaitGroup
		for i := range waits {
			callers.Go(func() { waits[i] = waitOf(t, p, skyl.Admission{}, used(1, 1)) })
		}
		callers.Wait()
		if first, last := slices.Min(waits), slices.Max(waits); first < 20*time.Second || last-first < 3*time.Second || last > 26*time.Second {
			t.Errorf("they left from %v to %v", first, last)
		}
	})
}

func TestRefusalsComeAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		refused := func(_ func(skyl.Outcome), err error) {
			t.Helper()
			if e, ok := errors.AsType[*skyl.Error](err); !ok || !errors.Is(e, skyl.ErrRateLimit) || e.RetryAfter < 10*time.Second || time.Since(start) > 0 {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		limited, held := pace.New(pace.Limits{RequestsPerMinute: 6}), pace.New(pace.Limits{})
		waitOf(t, limited, skyl.Admission{}, used(1, 1))
		refused(limited.Admit(ctx, skyl.Admission{}))
		refused(limited.TryAdmit(t.Context(), skyl.Admission{}))
		waitOf(t, held, skyl.Admission{}, rejected(10*time.Second))
		refused(held.Admit(t.Context(), skyl.Admission{HasFallback: true}))
	})
}

// A worker that was refused at once would run through its list, and lose every row.
func TestAWaitWithinTheDeadlineIsNotRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pace.New(pace.Limits{RequestsPerMinute: 6})
		done, err := p.Admit(t.Context(), skyl.Admission{})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Second)
		done(used(1, 1))

		// The next turn is in 5 s, which leaves too little of 8 s for an answer of 5 s.
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		_, err = p.Admit(ctx, skyl.Admission{})
		if waited := time.Since(start); !errors.Is(err, skyl.ErrRateLimit) || waited < 2*time.Second {
			t.Errorf("got %v after %v", err, waited)
		}
	})
}

func TestOnceCallersGiveUpTheOrderFollowsWhatIsLacking(t *testing.T) {
	for want, limits := range map[string]pace.Limits{
		"smallest": {RequestsPerMinute: 6000, TokensPerMinute: 600},
		"newest":   {RequestsPerMinute: 6, TokensPerMinute: 600_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, served := pace.New(limits), make(chan string, 3)
			waitOf(t, p, skyl.Admission{InputTokens: 100}, used(100, 0))
			var leavers sync.WaitGroup
			for range 4 { // fewer would be no pattern
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(2*time.Second, cancel)
				leavers.Go(func() {
					if _, err := p.Admit(ctx, skyl.Admission{InputTokens: 100}); err == nil {
						t.Error("a caller who gives up was admitted")
					}
				})
				time.Sleep(100 * time.Millisecond)
			}
			leavers.Wait()
			time.Sleep(7200 * time.Millisecond)
			for _, w := range []struct {
				name   string
				tokens int
			}{{"oldest", 150}, {"smallest", 60}, {"newest", 150}} {
				go func() {
					waitOf(t, p, skyl.Admission{InputTokens: w.tokens}, used(w.tokens, 0))
					served <- w.name
				}()
				synctest.Wait()
			}
			if order := []string{<-served, <-served, <-served}; order[0] != want {
				t.Errorf("the order is %v, want the %s first", order, want)
			}
		})
	}
}

func TestACancelledWaiterGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pace.New(pace.Limits{RequestsPerMinute: 6})
		waitOf(t, p, skyl.Admission{}, used(1, 1))
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := p.Admit(ctx, skyl.Admission{}); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		if wait := waitOf(t, p, skyl.Admission{}, used(1, 1)); wait != 9*time.Second {
			t.Errorf("the next waited %v", wait)
		}
	})
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestModelNamesDoNotGrowMemory(t *testing.T) {
	p := pace.New(pace.Limits{})
	heapAfter := func(from, to int) int {
		for i := from; i < to; i++ {
			waitOf(t, p, skyl.Admission{Model: strconv.Itoa(i)}, used(1, 1))
		}
		return heapInUse()
	}
	if before, after := heapAfter(0, 2000), heapAfter(2000, 30_000); after-before > 2<<20 {
		t.Errorf("the heap grew by %d bytes", after-before)
	}
	runtime.KeepAlive(p)
}
