package converse

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/classify"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/sse"
	"github.com/skyl-go/skyl/internal/wire"
)

// preludeBytes is a frame's length, its headers' length and their checksum.
const preludeBytes = 12

// NewFrameSource implements [wire.Framer].
func (Codec) NewFrameSource(body io.Reader) wire.FrameSource {
	return &frameSource{body: bufio.NewReader(body), decoder: eventstream.NewDecoder()}
}

// A frameSource reads each frame whole before the library decodes it. The library has no size
// limit, and takes the end of the body inside a frame for a clean one.
type frameSource struct {
	body    *bufio.Reader
	decoder *eventstream.Decoder
	started bool
	frame   bytes.Buffer
	payload []byte
}

func (s *frameSource) Next() (sse.Event, error) {
	prelude, err := s.body.Peek(preludeBytes)
	first := !s.started
	s.started = true
	// The first byte of a length within the limit is never one that starts a text.
	if first && len(prelude) > 0 && bytes.ContainsAny(prelude[:1], "{[< \t\r\n") {
		return s.readText()
	}
	if err != nil {
		return sse.Event{}, err
	}
	// A damaged length must not be waited for. With a sound prelude the library only runs out of input.
	if _, err := s.decoder.Decode(bytes.NewReader(prelude), nil); err != nil && !errors.Is(err, io.EOF) {
		return sse.Event{}, damaged(err)
	}
	length := int64(binary.BigEndian.Uint32(prelude))
	if length > sse.MaxEventBytes {
		return sse.Event{}, sse.ErrTooLarge
	}
	s.frame.Reset()
	if _, err := io.CopyN(&s.frame, s.body, length); err != nil {
		return sse.Event{}, err
	}
	message, err := s.decoder.Decode(&s.frame, s.payload)
	if err != nil {
		return sse.Event{}, damaged(err)
	}
	s.payload = message.Payload
	return event(message)
}

// readText reads a body that is no event stream, such as a proxy's error.
func (s *frameSource) readText() (sse.Event, error) {
	text, err := io.ReadAll(io.LimitReader(s.body, sse.MaxEventBytes+1))
	if len(text) > sse.MaxEventBytes {
		err = sse.ErrTooLarge
	}
	return sse.Event{Data: text, Bare: true}, err
}

func damaged(cause error) *skyl.Error {
	return &skyl.Error{Kind: skyl.ErrConnection, Message: "a frame of the event stream is damaged: " + cause.Error()}
}

func event(message eventstream.Message) (sse.Event, error) {
	header := func(name string) string {
		value, _ := message.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	switch header(":message-type") {
	case "exception":
		return sse.Event{}, classify.InBand(message.Payload, header(":exception-type"))
	case "error":
		return sse.Event{}, classify.InBand(jsonx.Quote(cmp.Or(header(":error-message"), header(":error-code"))), header(":error-code"))
	default:
		return sse.Event{Name: []byte(header(":event-type")), Data: message.Payload}, nil
	}
}
