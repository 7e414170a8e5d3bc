package world_test

import (
	"cmp"
	"time"

	"github.com/skyl-go/skyl/internal/drill/world"
)

// A family is a kind of world in which plain retries can come out ahead. The docs say why.
type family struct {
	name  string
	holds func(w *world.World, p world.Protection) bool
}

var families = []family{
	{"a list with a poor fallback", func(w *world.World, p world.Protection) bool {
		return p.Fallback && isPoor(w.Fallback) && w.Callers.Workers > 0
	}},
	{"strangers on the quota", func(w *world.World, p world.Protection) bool {
		return p.Pacer && w.Quota.Unit != world.Unlimited && w.Quota.Strangers > 0
	}},
	{"a limit given without its burst", func(w *world.World, p world.Protection) bool {
		return p.Pacer && w.Limits.Given && !w.Limits.Burst && w.Quota.Depth > time.Second
	}},
	{"a quota under two calls a second", func(w *world.World, p world.Protection) bool {
		return p.Pacer && w.Quota.Unit != world.Unlimited && w.Quota.Rate < 2
	}},
	{"a given limit, and many failed attempts", func(w *world.World, p world.Protection) bool {
		return p.Pacer && w.Limits.Given && w.Faults.Stray429+w.Faults.Stray5xx+w.Faults.CulpritShare > 0.1
	}},
	{"a replica that hangs or is small", func(w *world.World, p world.Protection) bool {
		return p.Pool && isPoor(w.Brownout.Replica)
	}},
	{"hedges or restarts on a quota with no room", func(w *world.World, p world.Protection) bool {
		room := cmp.Or(w.Quota.Dip, 1) - w.Quota.Strangers - w.Callers.Load
		return (p.Hedging || p.Restarts) && w.Quota.Unit != world.Unlimited && room < 0.2
	}},
}

func isPoor(f world.Fallback) bool {
	return f == world.Hanging || f == world.Small || f == world.SmallPaced
}

const noFamily = "no known family"

// familyOf names the first family that w belongs to, when it is played with p.
func familyOf(w *world.World, p world.Protection) string {
	for _, f := range families {
		if f.holds(w, p) {
			return f.name
		}
	}
	return noFamily
}
