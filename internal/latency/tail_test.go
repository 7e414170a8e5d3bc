package latency

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestAboutOneTimeInAHundredIsLateAtAnyScaleAndDespiteStalls(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		median, deviation := math.Pow(10, 2*random.Float64()), 0.2+0.6*random.Float64()
		var tail Tail
		const times = 5000
		late := 0
		for range times {
			took := time.Duration(median * math.Exp(deviation*random.NormFloat64()) * float64(time.Second))
			if took > tail.Late() {
				late++
			}
			if tail.Add(took); random.IntN(100) == 0 {
				tail.Add(1000 * took)
			}
		}
		if late < times/500 || late > times/50 {
			t.Errorf("seed %d: %d of %d were late", seed, late, times)
		}
	}
}
