package redispace

import (
	"context"
	_ "embed"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/skyl-go/skyl/pace/internal/engine"
)

// The scripts' data is version 1 of the format in docs/formats.md.
var (
	//go:embed book.lua
	bookSource string
	//go:embed hold.lua
	holdSource string

	bookScript, holdScript = redis.NewScript(bookSource), redis.NewScript(holdSource)
)

// A store implements [engine.Store].
type store struct {
	client       redis.Scripter
	name, member string
	timeout      time.Duration
	hook         func(error)
	fleetSize    int
	alone        atomic.Bool
}

func (s *store) Book(quota string, b engine.Booking) (engine.Verdict, error) {
	args := []any{s.member, b.Low, b.Patience.Seconds(), b.Waited.Seconds(), b.Count, holdField(b.Lane)}
	for d, limit := range b.Limits {
		args = append(args, limit.Rate, limit.Size, limit.Elastic, b.Cost[d], b.Refund[d])
	}
	reply, err := s.run(bookScript, quota, 6, args...)
	if err != nil {
		return engine.Verdict{}, err
	}
	return engine.Verdict{
		Granted: int(reply[0]), Booked: reply[1] == 1, Wait: time.Duration(reply[2]) * time.Microsecond,
		Held: time.Duration(reply[3]) * time.Microsecond, HoldID: reply[4], Members: int(reply[5]),
	}, nil
}

func (s *store) Hold(quota string, d time.Duration) error { return s.HoldLane(quota, "", d) }

func (s *store) HoldLane(quota, lane string, d time.Duration) error {
	_, err := s.run(holdScript, quota, 0, d.Seconds(), holdField(lane))
	return err
}

func holdField(lane string) string {
	if lane == "" {
		return "hold_until"
	}
	return "hold:" + lane
}

// run returns a reply of that many integers.
func (s *store) run(script *redis.Script, quota string, length int, args ...any) (reply []int64, err error) {
	key := "skyl:pace:v1:{" + s.name + ":" + quota + "}" // the braces put both keys in one slot of a cluster
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	// A go-redis client ignores the context while it reads, unless its owner has said otherwise.
	done := make(chan *redis.Cmd, 1)
	go func() { done <- script.Run(ctx, s.client, []string{key, key + ":members"}, args...) }()
	select {
	case cmd := <-done:
		if reply, err = cmd.Int64Slice(); err == nil && len(reply) != length {
			err = fmt.Errorf("redis replied %v", reply)
		}
	case <-ctx.Done():
		err = fmt.Errorf("redis did not answer within %v", s.timeout)
	}
	if s.alone.Swap(err != nil) != (err != nil) && s.hook != nil {
		s.hook(err)
	}
	return reply, err
}
