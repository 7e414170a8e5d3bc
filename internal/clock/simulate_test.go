package clock_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

func TestSimulatedTimePassesOnlyWhileAllWait(t *testing.T) {
	var woke []time.Duration
	cause := errors.New("too slow")
	clock.Simulate(func() {
		start := clock.Now()
		ctx, cancel := clock.WithTimeoutCause(t.Context(), 150*time.Minute, cause)
		defer cancel()
		var mu sync.Mutex
		var sleepers sync.WaitGroup
		for hours := range 4 {
			sleepers.Go(func() {
				_ = clock.Sleep(ctx, time.Duration(hours)*time.Hour)
				runtime.Gosched()
				mu.Lock()
				defer mu.Unlock()
				woke = append(woke, clock.Since(start))
			})
		}
		if sleepers.Wait(); !errors.Is(context.Cause(ctx), cause) {
			t.Errorf("the cause is %v", context.Cause(ctx))
		}
	})
	if !slices.Equal(woke, []time.Duration{0, time.Hour, 2 * time.Hour, 150 * time.Minute}) {
		t.Errorf("they woke at %v", woke)
	}
}
