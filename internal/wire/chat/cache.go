package chat

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
)

// maxCacheMarks is the limit of both forms of mark.
const maxCacheMarks = 4

var (
	ephemeral      = jsontext.Value(`{"type":"ephemeral"}`)
	ephemeralHour  = jsontext.Value(`{"type":"ephemeral","ttl":"1h"}`)
	explicitMarker = jsontext.Value(`{"mode":"explicit"}`)
)

func (e *encoder) markTool(t *tool, mark *skyl.CacheMark) {
	switch {
	case mark == nil:
	case e.host.cache == cacheControl:
		e.setMark(&t.CacheControl, mark)
	default:
		e.Warn("a cache mark on a tool was left out: %s takes none there", e.req.Model)
	}
}

// markMessage marks the end of the last message so far.
func (e *encoder) markMessage(mark *skyl.CacheMark) {
	if mark == nil {
		return
	}
	c := &e.body.Messages[len(e.body.Messages)-1].Content
	if e.host.cache != noCacheMarks && c.parts == nil && c.text != "" {
		c.parts = []contentPart{textPart(c.text)}
	}
	e.markParts(c.parts, mark)
}

// markParts marks the last of parts, which must not be moved afterwards.
func (e *encoder) markParts(parts []contentPart, mark *skyl.CacheMark) {
	switch {
	case mark == nil:
	case e.host.cache == noCacheMarks:
		e.Warn("cache marks were left out: %s takes none here", e.req.Model)
	case len(parts) == 0:
		e.Warn("a cache mark on a message without text was left out")
	case e.host.cache == cacheControl:
		e.setMark(&parts[len(parts)-1].CacheControl, mark)
	default:
		e.setMark(&parts[len(parts)-1].CacheBreakpoint, mark)
	}
}

// setMark keeps the latest marks, since each covers all that is before it.
func (e *encoder) setMark(field *jsontext.Value, mark *skyl.CacheMark) {
	var ttl time.Duration
	switch {
	case e.host.cache == cacheBreakpoint:
		*field, ttl = explicitMarker, 30*time.Minute
	case mark.TTL > 5*time.Minute:
		*field, ttl = ephemeralHour, time.Hour
	default:
		*field, ttl = ephemeral, 5*time.Minute
	}
	if mark.TTL > ttl {
		e.Warn("a cache mark lasts %v, not %v", ttl, mark.TTL)
	}
	if e.marks = append(e.marks, field); len(e.marks) > maxCacheMarks {
		*e.marks[0], e.marks = nil, e.marks[1:]
		e.Warn("only the last %d cache marks were sent", maxCacheMarks)
	}
}
