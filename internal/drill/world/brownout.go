package world

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

// A Brownout is what a world has beside its faults when hedges, restarts and pools are judged.
type Brownout struct {
	Streamed bool
	// Stalls, Cuts and Reasoners are shares of the primary's answers. A stall takes stallFactor times
	// as long, and a reasoner announces its work and then shows none until its end.
	Stalls, Cuts, Reasoners float64
	// During Slow every answer takes Slowness times as long.
	Slow     Spell
	Slowness float64
	// Replica is the deployment that shares the primary's traffic in a pool.
	Replica Fallback
}

const (
	stallFactor = 20
	// firstContentShare is the part of a stream's time that passes before its first content.
	firstContentShare = 0.3
)

// DrawBrownout returns the world of seed, with a brownout too.
func DrawBrownout(seed uint64) *World {
	w, d := Draw(seed), dice{rand.New(rand.NewPCG(seed, 4))}
	sometimes := func(most float64) float64 { return pick(d, 0, d.between(0, most)) }
	w.Brownout = &Brownout{
		Streamed: d.chance(0.75), Stalls: sometimes(0.1), Cuts: sometimes(0.1), Reasoners: sometimes(0.5),
		Replica: pick(d, Good, Good, Good, Small, SmallPaced, Refusing, Hanging),
	}
	if d.chance(0.3) {
		start := seconds(d.between(0, 0.7) * w.Length.Seconds())
		w.Brownout.Slow = Spell{start.Round(time.Second), seconds(d.scale(10, 180)).Round(time.Second)}
		w.Brownout.Slowness = d.scale(2, 20)
	}
	return w
}

func (b *Brownout) String() string {
	text := fmt.Sprintf("streamed: %t; %.1f%% stall; %.1f%% are cut; %.0f%% reason; the replica is %s",
		b.Streamed, 100*b.Stalls, 100*b.Cuts, 100*b.Reasoners, b.Replica)
	if b.Slow.Length > 0 {
		text += fmt.Sprintf("; %.0f times as slow for %v from %v", b.Slowness, b.Slow.Length, b.Slow.Start)
	}
	return text
}

// afflict adds to the fate of an attempt that arrives at at. A nil brownout adds nothing.
func (b *Brownout) afflict(f *fate, luck dice, at time.Duration) {
	if b == nil {
		return
	}
	if luck.chance(b.Stalls) {
		f.slowness *= stallFactor
	}
	if b.Slow.covers(at) {
		f.slowness *= b.Slowness
	}
	f.cut, f.reasons = luck.chance(b.Cuts), luck.chance(b.Reasoners)
}

func (h *host) Stream(ctx context.Context, _ *skyl.Request) (skyl.Stream, error) {
	c := ctx.Value(callKey{}).(*call)
	f := h.receive(c)
	if err := f.fail(ctx); err != nil {
		return nil, err
	}
	first := skyl.StreamEvent{Type: skyl.EventTextDelta, Text: "a"}
	if f.reasons {
		first = skyl.StreamEvent{Type: skyl.EventProgress}
	}
	return &stream{ctx: ctx, fate: f, took: h.answerTime(c, f), events: []skyl.StreamEvent{
		{}, first, {Type: skyl.EventDone, Response: f.response(c)},
	}}, nil
}

// A stream has a first event, and then its last.
type stream struct {
	ctx    context.Context
	fate   fate
	took   time.Duration
	events []skyl.StreamEvent // from the present one
	err    error
}

func (s *stream) Next() bool {
	if s.err != nil || len(s.events) == 1 {
		return false
	}
	s.events = s.events[1:]
	part, last := firstContentShare, len(s.events) == 1
	if last {
		part = 1 - firstContentShare
	}
	if s.err = clock.Sleep(s.ctx, seconds(part*s.took.Seconds())); s.err == nil && last && s.fate.cut {
		s.err = &skyl.Error{Kind: skyl.ErrConnection, StatusCode: http.StatusOK}
	}
	return s.err == nil
}

func (s *stream) Event() skyl.StreamEvent { return s.events[0] }
func (s *stream) Err() error              { return s.err }
func (s *stream) Close() error            { return nil }
