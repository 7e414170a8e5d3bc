package world_test

import (
	"flag"
	"fmt"
	"slices"
	"sync"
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

func TestProtectionsDoNoHarm(t *testing.T) {
	var mu sync.Mutex
	var attemptShares []float64
	harmed := 0
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				w := world.Draw(seed)
				plain := play(t, w, world.Protection{})
				var harms []string
				for _, p := range w.Protections() {
					s := score(t, w, p, plain)
					if harm := s.Harm(w); harm != "" {
						harms = append(harms, fmt.Sprintf("%s: %s", p, harm))
					}
					mu.Lock()
					if w.Overloaded() && !p.Fallback {
						attemptShares = append(attemptShares, s.AttemptShare())
					}
					mu.Unlock()
				}
				if harms != nil {
					mu.Lock()
					harmed++
					mu.Unlock()
					t.Errorf("HARM %q\n%v", harms, w)
				}
			})
		}
	})
	slices.Sort(attemptShares)
	t.Errorf("harmed %d; median %.2f", harmed, attemptShares[len(attemptShares)/2])
}
