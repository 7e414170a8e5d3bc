package messages

import (
	"slices"
	"time"

	"github.com/skyl-go/skyl"
)

const maxCacheMarks = 4

type cacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitzero"`
}

// A cacheMark is a caller's mark with its place in the body.
type cacheMark struct {
	place **cacheControl
	ttl   time.Duration
}

func (e *encoder) mark(place **cacheControl, mark *skyl.CacheMark) {
	if mark == nil {
		return
	}
	if last := len(e.marks) - 1; last >= 0 && e.marks[last].place == place {
		e.marks[last].ttl = max(e.marks[last].ttl, mark.TTL)
		return
	}
	e.marks = append(e.marks, cacheMark{place, mark.TTL})
}

// markLast marks the last of blocks that can carry a mark.
func (e *encoder) markLast(blocks []block, mark *skyl.CacheMark) {
	if mark == nil {
		return
	}
	for i := range slices.Backward(blocks) {
		if !blocks[i].reasoning {
			e.mark(&blocks[i].Cache, mark)
			return
		}
	}
	e.Warn("a cache mark was left out: there is nothing before it that can carry one")
}

func (e *encoder) applyCacheMarks() {
	marks := e.marks
	if len(marks) > maxCacheMarks {
		e.Warn("only the last %d cache marks were sent", maxCacheMarks)
		marks = marks[len(marks)-maxCacheMarks:]
	}
	long := false // the host refuses a short entry before a long one
	for _, mark := range slices.Backward(marks) {
		control := &cacheControl{Type: "ephemeral"}
		if long = long || mark.ttl > 5*time.Minute; long {
			control.TTL = "1h"
		} else if mark.ttl > 0 {
			control.TTL = "5m"
		}
		if mark.ttl > time.Hour {
			e.Warn("a cache mark's TTL was lowered to 1h, the provider's longest")
		}
		*mark.place = control
	}
}
