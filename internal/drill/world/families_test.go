package world_test

import (
	"time"

	"github.com/skyl-go/skyl/internal/drill/world"
)

// A family is a kind of world in which plain retries can come out ahead. docs/fleets.md says why.
type family struct {
	name  string
	holds func(w *world.World) bool
}

var families = []family{
	{"a given limit without its burst", func(w *world.World) bool {
		return w.Limits.Given && !w.Limits.Burst && w.Quota.Depth > time.Second
	}},
	{"strangers on the quota", func(w *world.World) bool {
		return w.Quota.Unit != world.Unlimited && w.Quota.Strangers > 0
	}},
	{"a bucket of about one call", func(w *world.World) bool {
		return w.Quota.Unit != world.Unlimited && w.Quota.Rate*w.Quota.Depth.Seconds() < 3
	}},
	{"a fixed list with a poor fallback", func(w *world.World) bool {
		poor := w.Fallback == world.Hanging || w.Fallback == world.Small || w.Fallback == world.SmallPaced
		return w.Callers.Workers > 0 && poor
	}},
}

// familyOf names the first family that w belongs to, or nothing.
func familyOf(w *world.World) string {
	for _, f := range families {
		if f.holds(w) {
			return f.name
		}
	}
	return ""
}
