package skyl

import (
	"math"
	"slices"
	"testing"
	"time"
)

// wantUniform is a Kolmogorov-Smirnov test. The draws cannot be seeded, by design, so its bound is
// one that a true uniform passes but for once in about 10¹⁵ runs.
func wantUniform(t *testing.T, low, high time.Duration, draw func() time.Duration) {
	t.Helper()
	const samples, bound = 20_000, 0.03
	draws := make([]time.Duration, samples)
	for i := range draws {
		draws[i] = draw()
	}
	slices.Sort(draws)
	if draws[0] < low || draws[samples-1] > high {
		t.Fatalf("draws span [%v, %v], want within [%v, %v]", draws[0], draws[samples-1], low, high)
	}
	for i, d := range draws {
		if share := float64(d-low) / float64(high-low); math.Abs(share-float64(i)/samples) > bound {
			t.Fatalf("%d of %d draws are below %v: not flat on [%v, %v]", i, samples, d, low, high)
		}
	}
}

func backoffOf(opts ...Option) backoff {
	return New(struct{ nameOnly }{}, opts...).settings.backoff
}

type nameOnly struct{ Provider }

func (nameOnly) Name() string { return "p" }

func TestWaitIsFlatUpToEachCeiling(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		backoff  backoff
		ceilings []time.Duration
	}{
		"default":        {backoffOf(), []time.Duration{s / 2, s, 2 * s, 4 * s, 8 * s, 16 * s, 30 * s, 30 * s}},
		"patient":        {backoffOf(WithRetryDelay(s, 2*time.Minute)), []time.Duration{s, 2 * s, 4 * s, 8 * s, 16 * s, 32 * s, 64 * s, 120 * s}},
		"base above max": {backoffOf(WithRetryDelay(time.Minute, s)), []time.Duration{s, s}},
	} {
		t.Run(name, func(t *testing.T) {
			for n, ceiling := range c.ceilings {
				wantUniform(t, 0, ceiling, func() time.Duration { return c.backoff.afterAttempt(n) })
			}
		})
	}
}

func TestWaitNeverOverflows(t *testing.T) {
	const longest = time.Duration(math.MaxInt64)
	for _, b := range []backoff{{base: time.Second, max: time.Minute}, {base: longest, max: time.Minute}, {base: time.Hour, max: longest}, {base: longest, max: longest}} {
		for _, n := range []int{33, 62, 63, 64, 1000, math.MaxInt} {
			wantUniform(t, 0, b.max, func() time.Duration { return b.afterAttempt(n) })
		}
	}
	unbounded := backoff{hintCap: longest - time.Hour}
	wantUniform(t, longest-2*time.Hour, longest-time.Hour, func() time.Duration {
		return unbounded.afterHint(longest-2*time.Hour, unlimited, 0)
	})
}

func TestHintIsJitteredAndCapped(t *testing.T) {
	const s = time.Second
	b := backoffOf()
	for _, c := range []struct{ hint, low, high time.Duration }{
		{10 * s, 10 * s, 12 * s},
		{100 * s, 100 * s, 120 * s}, // above the 30 s max, which does not bound it
		{280 * s, 280 * s, 300 * s},
		{300 * s, 240 * s, 300 * s},
		{24 * time.Hour, 240 * s, 300 * s},
	} {
		wantUniform(t, c.low, c.high, func() time.Duration { return b.afterHint(c.hint, unlimited, 0) })
	}
}

func TestDelaysThatAreNotPositiveAreIgnoredOneByOne(t *testing.T) {
	const base, max, hintCap = 500 * time.Millisecond, 30 * time.Second, 5 * time.Minute
	for name, c := range map[string]struct {
		got, want backoff
	}{
		"only max":  {backoffOf(WithRetryDelay(0, time.Minute)), backoff{base, time.Minute, hintCap}},
		"only base": {backoffOf(WithRetryDelay(time.Second, -1)), backoff{time.Second, max, hintCap}},
		"neither":   {backoffOf(WithRetryDelay(-1, 0), WithRetryAfterCap(0), WithRetryAfterCap(-1)), backoff{base, max, hintCap}},
		"cap":       {backoffOf(WithRetryAfterCap(time.Second)), backoff{base, max, time.Second}},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}
