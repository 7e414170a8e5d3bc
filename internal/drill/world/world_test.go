package world_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/skyl-go/skyl/internal/drill/world"
)

var (
	worlds    = flag.Uint64("worlds", 30, "how many worlds to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first")
)

func play(t *testing.T, w *world.World, p world.Protection) (day *world.Day) {
	synctest.Test(t, func(t *testing.T) { day = w.Play(t.Context(), p) })
	return day
}

// score plays w. Jitter cannot be seeded, so what looks like harm is played twice more, and judged on the sum.
func score(t *testing.T, w *world.World, p world.Protection, plain *world.Day) *world.Score {
	var s world.Score
	s.Add(plain, play(t, w, p))
	if s.Harm(w) != "" {
		for range 2 {
			s.Add(play(t, w, world.Protection{}), play(t, w, p))
		}
	}
	return &s
}

// A verdict is how the protections did in one world.
type verdict struct {
	world *world.World
	harms []string
	// attemptShare is the pacer's attempts as a share of plain retries'.
	attemptShare float64
}

func judge(t *testing.T, w *world.World) verdict {
	v := verdict{world: w}
	plain := play(t, w, world.Protection{})
	for _, p := range w.Protections() {
		s := score(t, w, p, plain)
		if harm := s.Harm(w); harm != "" {
			v.harms = append(v.harms, fmt.Sprintf("%s: %s", p, harm))
		}
		if !p.Fallback {
			v.attemptShare = s.AttemptShare()
		}
	}
	return v
}

func TestProtectionsDoNoHarm(t *testing.T) {
	count := *worlds
	if testing.Short() {
		count = min(count, 5)
	}
	verdicts := make([]verdict, count)
	t.Run("seed", func(t *testing.T) {
		for i := range count {
			w := world.Draw(*firstSeed + i)
			t.Run(fmt.Sprint(w.Seed), func(t *testing.T) {
				t.Parallel()
				verdicts[i] = judge(t, w)
				report(t, verdicts[i])
			})
		}
	})
	if count >= enoughForShares {
		checkShares(t, verdicts)
	}
}

// report fails on harm, unless the world is of a family in which harm is known.
func report(t *testing.T, v verdict) {
	if v.harms == nil {
		return
	}
	if family := familyOf(v.world); family != "" {
		t.Logf("known harm (%s): %q", family, v.harms)
		return
	}
	t.Errorf("harm: %q\n%v\nPlot it with: skyl drill world %d", v.harms, v.world, v.world.Seed)
}

// enoughForShares is how many worlds it takes for a share of them to mean something.
const enoughForShares = 500

func checkShares(t *testing.T, verdicts []verdict) {
	harmed := 0
	var overloaded []float64
	for _, v := range verdicts {
		if v.harms != nil {
			harmed++
		}
		// Workers on a list wait for their answers, so they have few wasted attempts to save.
		if v.world != nil && v.world.Overloaded() && v.world.Callers.Workers == 0 {
			overloaded = append(overloaded, v.attemptShare)
		}
	}
	slices.Sort(overloaded)
	median := overloaded[len(overloaded)/2]
	t.Logf("harm in %d of %d worlds", harmed, len(verdicts))
	t.Logf("in %d overloaded worlds, the median has %.0f%% of the attempts", len(overloaded), 100*median)
	if harmed*50 > len(verdicts) {
		t.Error("harm in more than 2% of the worlds")
	}
	if median > 0.5 {
		t.Error("the median overloaded world has more than half of plain retries' attempts")
	}
}
