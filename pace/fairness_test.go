package pace_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/pace"
)

// A crew is workers who each make one call after another, and so never outnumber their quota for long.
type crew struct {
	workers   int
	shift     time.Duration
	patience  time.Duration
	admission skyl.Admission
	outcome   func(turn int64) skyl.Outcome // nil for an answer

	turns, lost atomic.Int64
}

func (c *crew) work(t *testing.T, p skyl.Pacer) {
	end := time.Now().Add(c.shift)
	var workers sync.WaitGroup
	for range c.workers {
		workers.Go(func() {
			for time.Now().Before(end) {
				c.call(t.Context(), p)
			}
		})
	}
	workers.Wait()
}

func (c *crew) call(ctx context.Context, p skyl.Pacer) {
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	done, err := p.Admit(ctx, c.admission)
	time.Sleep(time.Second)
	if err != nil {
		c.lost.Add(1)
		return
	}
	turn, outcome := c.turns.Add(1), used(c.admission.InputTokens, 0)
	if c.outcome != nil {
		outcome = c.outcome(turn)
	}
	done(outcome)
}

func TestWorkersWhoCanAllBeServedLoseNothing(t *testing.T) {
	giveUp := func(a skyl.Admission, after time.Duration) func(context.Context, skyl.Pacer) {
		return func(ctx context.Context, p skyl.Pacer) {
			ctx, cancel := context.WithCancel(ctx)
			time.AfterFunc(after, cancel)
			_, _ = p.Admit(ctx, a) // it is too far back to be admitted
		}
	}
	for name, c := range map[string]struct {
		workers int
		event   func(context.Context, skyl.Pacer)
	}{
		"a long queue":        {240, func(context.Context, skyl.Pacer) {}},
		"a hasty caller":      {100, giveUp(skyl.Admission{}, 600*time.Millisecond)},
		"one who nearly won":  {100, giveUp(skyl.Admission{}, 8*time.Second)},
		"a low one's leaving": {100, giveUp(skyl.Admission{Priority: skyl.PriorityLow}, 9*time.Second)},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := pace.New(pace.Limits{RequestsPerMinute: 600})
			time.AfterFunc(time.Minute, func() { c.event(t.Context(), p) })
			batch := crew{workers: c.workers, shift: 5 * time.Minute, patience: 30 * time.Second}
			if batch.work(t, p); batch.lost.Load() > 0 {
				t.Errorf("%s: %d calls were lost", name, batch.lost.Load())
			}
		})
	}
}

func TestWorkersStopLosingCallsOnceARushIsOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pace.New(pace.Limits{RequestsPerMinute: 600})
		steady := crew{workers: 100, shift: 10 * time.Minute, patience: 30 * time.Second}
		rush := crew{workers: 400, shift: time.Minute, patience: 30 * time.Second}
		var shift sync.WaitGroup
		shift.Go(func() { steady.work(t, p) })
		rush.work(t, p)
		time.Sleep(3 * time.Minute)
		early := steady.lost.Load()
		if shift.Wait(); early == 0 || steady.lost.Load() > early {
			t.Errorf("%d calls were lost in the rush, and %d by the end", early, steady.lost.Load())
		}
	})
}

func TestSmallPromptsDoNotStarveALargeOne(t *testing.T) {
	for _, burst := range []time.Duration{0, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			p := pace.New(pace.Limits{TokensPerMinute: 120_000, Burst: burst})
			small := crew{workers: 20, shift: 5 * time.Minute, patience: time.Hour, admission: skyl.Admission{InputTokens: 200}}
			var shift sync.WaitGroup
			shift.Go(func() { small.work(t, p) })
			time.Sleep(2 * time.Minute)
			for range 2 { // the second meets the first one's loan
				if wait := waitOf(t, p, skyl.Admission{InputTokens: 5000}, used(5000, 0)); wait > 10*time.Second {
					t.Errorf("with a burst of %v it waited %v", burst, wait)
				}
			}
			shift.Wait()
		})
	}
}

func TestWhileNobodyIsLostNothingPassesAGivenLimit(t *testing.T) {
	roomy := used(1, 1)
	roomy.RateLimit.Requests = skyl.Quota{Limit: 600, Remaining: 599}
	for name, every := range map[string]skyl.Outcome{"errors": {Err: skyl.ErrServer}, "headers with room": roomy} {
		synctest.Test(t, func(t *testing.T) {
			p := pace.New(pace.Limits{RequestsPerMinute: 600})
			waitOf(t, p, skyl.Admission{}, every)
			time.Sleep(2 * time.Minute)
			batch := crew{workers: 30, shift: time.Minute, patience: time.Hour}
			batch.outcome = func(turn int64) skyl.Outcome { return []skyl.Outcome{every, used(1, 1)}[turn%2] }
			if batch.work(t, p); batch.turns.Load() > 600+30 {
				t.Errorf("%s: %d attempts in a minute", name, batch.turns.Load())
			}
		})
	}
}
