package sse

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll words each event as name=data, with ! for bare text and ~ for a missing blank line.
func readAll(r io.Reader) (events []string, err error) {
	reader := NewReader(r)
	for {
		event, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return events, nil
		}
		if err != nil {
			return events, err
		}
		marks := map[bool]string{true: "!"}[event.Bare] + map[bool]string{true: "~"}[event.Unterminated]
		events = append(events, fmt.Sprintf("%s%s=%s", marks, event.Name, event.Data))
	}
}

func TestEvents(t *testing.T) {
	for input, want := range map[string][]string{
		"event: a\ndata: 1\n\ndata:2\n\n":               {"a=1", "=2"},
		"data: 1\ndata:  2\n\n":                         {"=1\n 2"},
		"\ufeffdata: 1\r\n\r\ndata: 2\r\rdata: 3\n\r\n": {"=1", "=2", "=3"},
		": keep-alive\n\nretry: 3000\nid: 1\n\n\n":      nil,
		"event: ping\n\ndata:\n\ndata: 1\nother: x\n\n": {"=1"},
		"data: 1\n\ndata: 2":                            {"=1", "~=2"},
		"data: 1\n\n{\n \"error\": 1\n}\n":              {"=1", "!~={\n \"error\": 1\n}"},
		"\n\n<html>\n\n":                                {"!=<html>"},
	} {
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			if got, err := readAll(r); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q: got %q, %v; want %q", input, got, err, want)
			}
		}
	}
}

func TestSizeLimit(t *testing.T) {
	largest := strings.Repeat("x", MaxEventBytes)
	if event, err := NewReader(strings.NewReader("data: " + largest + "\n\n")).Next(); err != nil || len(event.Data) != MaxEventBytes {
		t.Errorf("an event at the limit gave %d bytes, %v", len(event.Data), err)
	}
	for _, input := range []string{"data: x" + largest + "\n\n", "data: " + largest + "\ndata: x\n\n", largest + largest} {
		if _, err := NewReader(strings.NewReader(input)).Next(); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d bytes gave %v", len(input), err)
		}
	}
}

func TestReadErrorIsNotAnEnd(t *testing.T) {
	got, err := readAll(io.MultiReader(strings.NewReader("data: 1\n\ndata: 2"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(got, []string{"=1"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzChunkingChangesNothing(f *testing.F) {
	pieces := []string{"data:", "event:", ":", " ", "\n", "\n", "\r", "\r\n", "{", "x", "\ufeff", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var input string
		for range random.IntN(30) {
			input += pieces[random.IntN(len(pieces))]
		}
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		whole, err := readAll(strings.NewReader(input))
		single, singleErr := readAll(iotest.OneByteReader(strings.NewReader(input)))
		if err != nil || singleErr != nil || !slices.Equal(whole, single) {
			t.Errorf("whole: %q, %v; a byte at a time: %q, %v", whole, err, single, singleErr)
		}
	})
}
