package clock

import (
	"container/heap"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

var simulated atomic.Pointer[simulation]

// Simulate runs work on a clock that stands still while any goroutine can run, and otherwise jumps
// to its next timer. So minutes pass in moments, and the machine's speed does not blur the result.
// It takes over the whole process, and work must do no I/O.
func Simulate(work func()) {
	// With one thread and no collector in the background, an empty run queue means that all wait.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s := &simulation{origin: time.Now()}
	simulated.Store(s)
	defer simulated.Store(nil)

	var finished atomic.Bool
	go func() {
		defer finished.Store(true)
		work()
	}()
	const collectEvery = 64 << 20
	samples, collected := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/gc/heap/allocs:bytes"}}, uint64(0)
	for !finished.Load() {
		runtime.Gosched()
		metrics.Read(samples)
		switch allocated := samples[1].Value.Uint64(); {
		case allocated > collected+collectEvery:
			runtime.GC()
			collected = allocated
		case samples[0].Value.Uint64() == 0:
			s.fireNext()
		}
	}
}

type simulation struct {
	origin  time.Time
	mu      sync.Mutex
	elapsed time.Duration
	timers  timerHeap
}

func (s *simulation) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.origin.Add(s.elapsed)
}

func (s *simulation) afterFunc(d time.Duration, fire func()) (stop func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &timer{at: s.elapsed + min(max(d, 0), math.MaxInt64-s.elapsed), fire: fire}
	heap.Push(&s.timers, t)
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return t.index >= 0 && heap.Remove(&s.timers, t.index) != nil
	}
}

func (s *simulation) fireNext() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.timers) > 0 {
		s.elapsed = s.timers[0].at
	}
	for len(s.timers) > 0 && s.timers[0].at == s.elapsed {
		heap.Pop(&s.timers).(*timer).fire()
	}
}

type timer struct {
	at    time.Duration
	fire  func()
	index int // in the heap, or -1
}

type timerHeap []*timer

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i].at < h[j].at }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(t any) {
	t.(*timer).index = len(*h)
	*h = append(*h, t.(*timer))
}

func (h *timerHeap) Pop() any {
	t := (*h)[len(*h)-1]
	t.index, *h = -1, (*h)[:len(*h)-1]
	return t
}
