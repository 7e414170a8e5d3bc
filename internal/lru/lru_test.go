package lru_test

import (
	"maps"
	"testing"

	"github.com/skyl-go/skyl/internal/lru"
)

func TestAFloodPushesOutTheLeastWorth(t *testing.T) {
	for flood, wantLearned := range map[lru.Worth]bool{lru.Blank: true, lru.Learned: false} {
		m := lru.New[int](100, func(w lru.Worth) lru.Worth { return w })
		m.Add(-1, lru.InUse)
		m.Add(-2, lru.Learned)
		m.Add(-3, lru.Learned)
		for i := range 10_000 {
			m.Add(i, flood)
			m.Get(-3)
		}
		left := maps.Collect(m.All())
		if len(left) != 100 || left[-1] != lru.InUse || (left[-2] == lru.Learned) != wantLearned || left[-3] != lru.Learned {
			t.Errorf("a flood of worth %d left %d entries, and of the first three %d, %d and %d", flood, len(left), left[-1], left[-2], left[-3])
		}
	}
}

func TestItShrinksOnceEntriesAreNoLongerInUse(t *testing.T) {
	worth := lru.InUse
	m := lru.New[int](10, func(int) lru.Worth { return worth })
	for i := range 100 {
		m.Add(i, i)
	}
	busy := len(maps.Collect(m.All()))
	worth = lru.Learned
	m.Add(100, 100)
	if idle := len(maps.Collect(m.All())); busy != 100 || idle != 10 {
		t.Errorf("%d entries while all were in use, and then %d", busy, idle)
	}
}
