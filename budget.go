package skyl

import (
	"math"
	"sync"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

const (
	// budgetReserve lets a client with little traffic retry at all.
	budgetReserve = 10
	reserveRefill = time.Minute
	// creditLife makes credit fade, or a healthy day would pay for a storm of retries.
	creditLife = 10 * time.Second
)

// A retryBudget earns a fraction of a retry with each call. A nil one allows every retry.
type retryBudget struct {
	ratio float64

	mu      sync.Mutex
	balance float64 // drifts toward budgetReserve from either side
	updated time.Time
}

func newRetryBudget(ratio float64) *retryBudget {
	return &retryBudget{ratio: min(ratio, math.MaxInt32), balance: budgetReserve}
}

func (b *retryBudget) earn() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drift()
	b.balance += b.ratio
}

func (b *retryBudget) spend() bool {
	if b == nil {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drift()
	if b.balance < 1 {
		return false
	}
	b.balance--
	return true
}

func (b *retryBudget) drift() {
	now := clock.Now()
	life := creditLife
	if b.balance < budgetReserve {
		life = reserveRefill
	}
	kept := math.Exp(-now.Sub(b.updated).Seconds() / life.Seconds())
	b.balance, b.updated = budgetReserve+(b.balance-budgetReserve)*kept, now
}
