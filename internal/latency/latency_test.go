package latency_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/skyl-go/skyl/internal/latency"
)

func TestFewAnswersAreSlowAndFewerLate(t *testing.T) {
	const answers = 10_000
	for _, sigma := range []float64{0.1, 0.4, 0.8} {
		random := rand.New(rand.NewPCG(1, 2))
		var e latency.Estimate
		var slow, late int
		for range answers {
			took := time.Duration(float64(time.Second) * math.Exp(sigma*random.NormFloat64()))
			if took > e.Slow() {
				slow++
			}
			if took > e.Late() {
				late++
			}
			e.Add(took)
		}
		if slow < answers/50 || slow > answers/10 || late > answers/40 {
			t.Errorf("sigma %v: %d slow and %d late of %d", sigma, slow, late, answers)
		}
	}
}

func TestItFollowsAChange(t *testing.T) {
	var e latency.Estimate
	for _, took := range []time.Duration{time.Second, time.Minute} {
		for range 100 {
			e.Add(took)
		}
		if (e.Usual() - took).Abs() > took/100 {
			t.Errorf("after answers of %v the usual time is %v", took, e.Usual())
		}
	}
}
