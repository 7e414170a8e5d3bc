package skyl

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/lru"
)

const (
	// budgetReserve lets a client with little traffic retry at all.
	budgetReserve = 10
	reserveRefill = time.Minute
	// creditLife makes credit fade, or a healthy day would pay for a storm of retries.
	creditLife = 10 * time.Second
)

// maxBudgets bounds the memory that the names of tenants and models can take.
const maxBudgets = 32768

// retryBudgets keep one party's trouble from spending the retries of the others. The primary and the
// fallbacks have a budget each, and another for the rate limits of each scope. A model may take from
// those only what it would have had alone. A nil one allows every retry.
type retryBudgets struct {
	ratio float64
	seed  maphash.Seed

	mu      sync.Mutex
	budgets *lru.Map[uint64, *retryBudget]
}

// A debtor is who pays for a retry.
type debtor struct {
	fallback     bool
	allModels    bool
	scope, model string
}

func newRetryBudgets(ratio float64) *retryBudgets {
	worth := func(b *retryBudget) lru.Worth {
		if math.Abs(b.balance()-budgetReserve) > 1 {
			return lru.Learned
		}
		return lru.Blank
	}
	return &retryBudgets{
		ratio: min(ratio, math.MaxInt32), seed: maphash.MakeSeed(), budgets: lru.New[uint64](maxBudgets, worth),
	}
}

// earn credits one call to all who may have to pay for its retries.
func (b *retryBudgets) earn(scope string, routes []route) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	credit := func(d debtor) {
		b.of(d).add(b.ratio)
		if d.scope = scope; scope != "" {
			b.of(d).add(b.ratio)
		}
	}
	for i := range routes {
		r := &routes[i]
		fallback := !r.next.target.primary
		alike := func(other route) bool { return other.next.target.primary != fallback }
		if !slices.ContainsFunc(routes[:i], alike) {
			credit(debtor{fallback: fallback, allModels: true})
		}
		same := func(other route) bool { return alike(other) && other.next.model == r.next.model }
		if !slices.ContainsFunc(routes[:i], same) {
			credit(debtor{fallback: fallback, model: r.next.model})
		}
	}
}

// spend takes one retry from d, and reports whether it had one.
func (b *retryBudgets) spend(d debtor) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	ofModel, shared := b.of(d), b.of(debtor{fallback: d.fallback, allModels: true, scope: d.scope})
	if min(ofModel.balance(), shared.balance()) < 1 {
		return false
	}
	ofModel.add(-1)
	shared.add(-1)
	return true
}

func (b *retryBudgets) of(d debtor) *retryBudget {
	key := maphash.Comparable(b.seed, d)
	budget := b.budgets.Get(key)
	if budget == nil {
		budget = &retryBudget{}
		b.budgets.Add(key, budget)
	}
	return budget
}

// A retryBudget drifts toward its reserve from either side. The zero value holds the reserve.
type retryBudget struct {
	surplus float64 // above the reserve, when it was updated
	updated time.Time
}

func (b *retryBudget) balance() float64 {
	b.add(0)
	return budgetReserve + b.surplus
}

func (b *retryBudget) add(retries float64) {
	now := clock.Now()
	life := creditLife
	if b.surplus < 0 {
		life = reserveRefill
	}
	kept := math.Exp(-now.Sub(b.updated).Seconds() / life.Seconds())
	b.surplus, b.updated = b.surplus*kept+retries, now
}
