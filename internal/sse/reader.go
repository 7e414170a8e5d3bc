// Package sse reads server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxEventBytes bounds the data of one event.
const MaxEventBytes = 32 << 20

// ErrTooLarge reports an event past [MaxEventBytes].
var ErrTooLarge = errors.New("a stream event is larger than the limit of 32 MiB")

// An Event is valid until the next call of [Reader.Next].
type Event struct {
	Name []byte
	Data []byte
	// Bare marks text that stood outside any field, where some hosts put an error or a whole answer.
	Bare bool
	// Unterminated marks an event that the input's end closed: its data may be cut short.
	Unterminated bool
}

// A Reader splits a stream into events. Comments and events without data are skipped.
type Reader struct {
	lines   *bufio.Scanner
	scanned int  // bytes of the current line that are known to hold no line end
	afterCR bool // the last line ended in CR, so a leading LF belongs to it
	started bool

	name, data, bare []byte
}

// NewReader returns a reader of r.
func NewReader(r io.Reader) *Reader {
	const fieldName = 64
	reader := &Reader{lines: bufio.NewScanner(r)}
	reader.lines.Buffer(nil, MaxEventBytes+fieldName)
	reader.lines.Split(reader.splitLine)
	return reader
}

// Next returns the next event, or [io.EOF] at a clean end.
func (r *Reader) Next() (Event, error) {
	r.name, r.data, r.bare = r.name[:0], r.data[:0], r.bare[:0]
	for r.lines.Scan() {
		line := r.lines.Bytes()
		if !r.started {
			line, r.started = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		if len(line) == 0 {
			if event, ok := r.pending(); ok {
				return event, nil
			}
			r.name, r.data, r.bare = r.name[:0], r.data[:0], r.bare[:0]
			continue
		}
		r.addLine(line)
		if len(r.data)+len(r.bare) > MaxEventBytes+len("\n") {
			return Event{}, ErrTooLarge
		}
	}
	err := r.lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return Event{}, ErrTooLarge
	}
	if err != nil {
		return Event{}, err
	}
	// The standard drops an event with no blank line after it, but hosts end streams that way.
	if event, ok := r.pending(); ok {
		event.Unterminated = true
		return event, nil
	}
	return Event{}, io.EOF
}

func (r *Reader) addLine(line []byte) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "data":
		r.data = append(append(r.data, value...), '\n')
	case "event":
		r.name = append(r.name[:0], value...)
	case "", "id", "retry":
	default:
		// An unknown field is to be ignored; JSON or HTML is a body that is no stream at all.
		if len(r.bare) > 0 || bytes.ContainsAny(field, "{[<") {
			r.bare = append(append(r.bare, line...), '\n')
		}
	}
}

func (r *Reader) pending() (Event, bool) {
	if len(bytes.TrimSpace(r.data)) > 0 {
		return Event{Name: r.name, Data: r.data[:len(r.data)-1]}, true
	}
	return Event{Data: bytes.TrimSpace(r.bare), Bare: true}, len(r.bare) > 0
}

// splitLine ends a line at LF, CR or CRLF, and looks at each byte once however slowly they arrive.
func (r *Reader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, r.scanned)
	rest := data[from:]
	end := bytes.IndexByte(rest, '\n')
	if end >= 0 {
		rest = rest[:end]
	}
	if cr := bytes.IndexByte(rest, '\r'); cr >= 0 {
		end = cr
	}
	switch {
	case end >= 0:
		end += from
		r.scanned, r.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	case !atEOF:
		r.scanned = len(data)
		return 0, nil, nil
	}
	if r.scanned = 0; len(data) > start {
		line = data[start:]
	}
	return len(data), line, nil
}
