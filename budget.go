package skyl

import (
	"hash/maphash"
	"math"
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

// maxScopeBudgets bounds the memory that tenants can take.
const maxScopeBudgets = 16384

// retryBudgets are a client's budget, and one for the rate limits of each scope, so that one
// tenant's quota cannot spend the retries of the others. A nil one allows every retry.
type retryBudgets struct {
	ratio float64
	seed  maphash.Seed

	mu     sync.Mutex
	shared retryBudget
	scoped *lru.Map[uint64, *retryBudget]
}

func newRetryBudgets(ratio float64) *retryBudgets {
	worth := func(b *retryBudget) lru.Worth {
		if b.balance() < budgetReserve-1 {
			return lru.Learned
		}
		return lru.Blank
	}
	return &retryBudgets{
		ratio: min(ratio, math.MaxInt32), seed: maphash.MakeSeed(), scoped: lru.New[uint64](maxScopeBudgets, worth),
	}
}

// earn credits one call of scope.
func (b *retryBudgets) earn(scope string) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shared.add(b.ratio)
	if scope != "" {
		b.of(scope).add(b.ratio)
	}
}

// spend takes one retry from scope's budget, or with no scope from the shared one.
func (b *retryBudgets) spend(scope string) bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	budget := b.of(scope)
	if budget.balance() < 1 {
		return false
	}
	budget.add(-1)
	return true
}

func (b *retryBudgets) of(scope string) *retryBudget {
	if scope == "" {
		return &b.shared
	}
	key := maphash.String(b.seed, scope)
	budget := b.scoped.Get(key)
	if budget == nil {
		budget = &retryBudget{}
		b.scoped.Add(key, budget)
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
