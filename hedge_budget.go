package skyl

import "sync"

// hedgeReserve is the most hedges that may be saved up, and what a new client has.
const hedgeReserve = 10

// A hedgeBudget holds hedges to a share of the calls. Only calls refill it, never time. A nil one
// is hedging turned off.
type hedgeBudget struct {
	ratio float64

	mu    sync.Mutex
	spent float64 // of the reserve
}

func (b *hedgeBudget) earn() {
	if b != nil {
		b.credit(b.ratio)
	}
}

// refund is for a hedge that was not sent after all.
func (b *hedgeBudget) refund() { b.credit(1) }

func (b *hedgeBudget) credit(hedges float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent = max(0, b.spent-hedges)
}

// spend takes one hedge, and reports whether there was one.
func (b *hedgeBudget) spend() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spent+1 > hedgeReserve {
		return false
	}
	b.spent++
	return true
}
