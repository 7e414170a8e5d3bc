package engine

import (
	"cmp"
	"container/list"
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/skyl-go/skyl"
)

// A group is the waiters of one lane, priority and size, in the order of their arrival.
type group struct {
	groupKey
	waiters list.List
	cost    Amounts // of them all
	booking
	// next is the waiter whose turn it is, as of the last sort.
	next *waiter
}

type groupKey struct {
	lane *lane
	low  bool
	// size is the number of bits in the count of the prompt's tokens.
	size int
}

func keyOf(w *waiter) groupKey {
	return groupKey{w.lane, w.Priority < skyl.PriorityNormal, bits.Len(uint(max(0, w.InputTokens)))}
}

// A queue is the waiters of one quota. Low ones come last, and the rest depends on the [order].
type queue struct{ groups []*group }

// An order says whose turn it is.
//
// While nobody is being lost, that is the oldest waiter. Once callers are giving up, the oldest are
// about to as well, and serving them would spend the quota on answers that nobody hears. So it is the
// newest, and where the quota is of tokens the smallest, as the provider itself would choose.
type order struct {
	newestFirst, smallestFirst bool
	// outlasted is a wait after which a caller is evidently not one who gives up.
	outlasted time.Duration
}

func (q *queue) push(w *waiter) {
	key := keyOf(w)
	i := slices.IndexFunc(q.groups, func(g *group) bool { return g.groupKey == key })
	if i < 0 {
		i, q.groups = len(q.groups), append(q.groups, &group{groupKey: key})
	}
	g := q.groups[i]
	w.group, w.place, w.woken = g, g.waiters.PushBack(w), make(chan struct{})
	g.cost = g.cost.plus(w.cost)
	w.lane.waiting++
}

// remove wakes w, and reports whether its group is now gone.
func (q *queue) remove(w *waiter) bool {
	g := w.group
	g.waiters.Remove(w.place)
	g.cost = g.cost.minus(w.cost)
	w.group = nil
	w.lane.waiting--
	close(w.woken)
	if g.waiters.Len() > 0 {
		return false
	}
	q.groups = slices.DeleteFunc(q.groups, func(other *group) bool { return other == g })
	return true
}

// sort puts the groups in the order of their turns.
func (q *queue) sort(now time.Time, o order) {
	hasOutlasted := func(w *waiter) bool { return now.Sub(w.arrived) > o.outlasted }
	for _, g := range q.groups {
		g.next = g.waiters.Front().Value.(*waiter)
		if o.newestFirst && !hasOutlasted(g.next) {
			g.next = g.waiters.Back().Value.(*waiter)
		}
	}
	slices.SortFunc(q.groups, func(a, b *group) int {
		older := a.next.arrived.Compare(b.next.arrived)
		switch {
		case a.low != b.low:
			return rank(a.low) - rank(b.low)
		case !o.newestFirst || hasOutlasted(a.next) || hasOutlasted(b.next):
			return cmp.Or(older, a.next.arrival-b.next.arrival)
		case o.smallestFirst && a.size != b.size:
			return a.size - b.size
		}
		return -older
	})
}

func rank(low bool) int {
	if low {
		return 1
	}
	return 0
}

// ahead returns the cost of those who would be served before w, if all were in the order of their
// arrival. Those whom their own lane holds back are in nobody else's way.
func (q *queue) ahead(now time.Time, w *waiter, smallestFirst bool) (cost Amounts) {
	key := keyOf(w)
	for _, g := range q.groups {
		passed := g.low && !key.low || g.lane != w.lane && g.lane.hold.active(now)
		if g.low == key.low {
			passed = passed || g.size > key.size && (smallestFirst || 1<<(g.size-key.size) > dwarfs)
		}
		if !passed {
			cost = cost.plus(g.cost)
		}
	}
	return cost
}

// all returns the waiters. The loop may remove them.
func (q *queue) all() iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		for _, g := range slices.Clone(q.groups) {
			for place := g.waiters.Front(); place != nil; {
				w := place.Value.(*waiter)
				place = place.Next()
				if !yield(w) {
					return
				}
			}
		}
	}
}
