package skyl

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// A Replica is another deployment of the primary's model: another key, region or host.
type Replica struct {
	Provider Provider
	// Weight is its share of the traffic beside the primary's, which is 1. One that is not positive is 1 too.
	Weight float64
	// Model replaces [Request.Model], unless it is empty. It is for a host with another name for the model.
	Model string
	// Pacer paces this deployment. Nil is none: [WithPacer] is for the primary only.
	Pacer Pacer
	// Timeout replaces [WithTimeout] for this deployment, unless it is 0. A negative one means none.
	Timeout time.Duration
}

// rankPool sorts a pool's routes for req's conversation, by weighted rendezvous hashing. Every
// process gets the same order with no shared state, and a deployment's loss moves only its own share.
func rankPool(pool []route, req *Request) {
	conversation := conversationOf(req)
	for i := range pool {
		draw := rand.NewPCG(conversation, uint64(i)).Uint64()
		uniform := (float64(draw>>11) + 0.5) / (1 << 53)
		pool[i].rank = -math.Log(uniform) / pool[i].next.target.weight
	}
	slices.SortStableFunc(pool, func(a, b route) int { return cmp.Compare(a.rank, b.rank) })
}

// conversationOf hashes what all the turns of a conversation share: its system prompt and first message.
func conversationOf(req *Request) uint64 {
	if len(req.Messages) == 0 { // a relayed body that could not be read
		return rand.Uint64()
	}
	hash := fnv.New64a()
	write := func(text string, data []byte) { // a hash's Write never fails
		_, _ = io.WriteString(hash, text)
		_, _ = hash.Write(data)
		_, _ = hash.Write(binary.AppendUvarint(nil, uint64(len(text)+len(data))))
	}
	write(req.System, nil)
	for _, part := range req.SystemParts {
		write(part.Text, nil)
	}
	for _, part := range req.Messages[0].Parts {
		switch p := part.(type) {
		case Text:
			write(p.Text, nil)
		case Image:
			write(p.URL, p.Data)
		case Document:
			write(p.URL, p.Data)
		default:
		}
	}
	return hash.Sum64()
}

// briefQueue is how long a call waits for room at a deployment before it tries the next of its pool.
// With none, a conversation would move whenever two calls came close together.
const briefQueue = 250 * time.Millisecond

// hasOtherInPool reports whether the call has a deployment besides target i to try, or to queue at.
func (s *situation) hasOtherInPool(i int) bool {
	for j := range s.prospects {
		p := &s.prospects[j]
		if j != i && p.primary && (s.ready(p) && p.preferred() || s.available(p) && p.full) {
			return true
		}
	}
	return false
}

// queueInPool returns the step that queues at the full deployment whose turn is soonest, if there is
// one. Other calls may have seen the same, so it stays only if the wait is still about the shortest.
func (s *situation) queueInPool() (next step, ok bool) {
	soonest, shortest, second := none, unlimited, unlimited
	for i := range s.prospects {
		p := &s.prospects[i]
		switch wait := min(s.waitFor(p), time.Hour); {
		case !p.full || !s.available(p):
		case wait < shortest:
			soonest, shortest, second = i, wait, shortest
		default:
			second = min(second, wait)
		}
	}
	if soonest == none {
		return step{}, false
	}
	next = step{action: send, target: soonest, hasFallback: s.hasFallback(soonest), maxQueue: s.maxQueueAt(soonest)}
	if second != unlimited {
		next.rivalQueue = second + second/16 + briefQueue
	}
	return next, true
}
