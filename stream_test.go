package skyl_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestStreamIsRetriedUntilItsFirstContent(t *testing.T) {
	for name, first := range map[string][]beat{
		"error behind a preamble": {emit("preamble"), then(failAs(skyl.ErrServer))},
		"error behind progress":   {emit(skyl.EventProgress), then(failAs(skyl.ErrServer))},
		"error behind empty text": {text(""), then(failAs(skyl.ErrServer))},
		"clean end":               {emit("preamble")},
		"silence":                 {then(hang)},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := streaming(first, []beat{text("a"), done("a")})
			stream, err := skyl.New(f).Stream(t.Context(), question())
			if err != nil {
				t.Fatal(name, err)
			}
			var types []skyl.EventType
			for event, err := range skyl.Events(stream) {
				if err != nil {
					t.Fatal(err)
				}
				types = append(types, event.Type)
			}
			if !reflect.DeepEqual(types, []skyl.EventType{skyl.EventTextDelta, skyl.EventDone}) {
				t.Errorf("%s: the caller saw %q", name, types)
			}
			if !f.opened[0].closed || !f.opened[1].closed {
				t.Errorf("%s: a stream was left open", name)
			}
		})
	}
}

func TestStreamIsNeverRetriedAfterContent(t *testing.T) {
	for _, content := range []skyl.EventType{skyl.EventTextDelta, skyl.EventThinkingDelta, skyl.EventToolCallDelta} {
		f := streaming([]beat{{event: skyl.StreamEvent{Type: content, Text: "x"}}, then(failAs(skyl.ErrServer))})
		_, err := collect(t.Context(), skyl.New(f), question())
		wantIs(t, err, skyl.ErrServer)
		wantAttempts(t, f, 1)
	}
}

func TestCutStreamIsAnErrorThatKeepsWhatArrived(t *testing.T) {
	call := &skyl.ToolCall{ID: "a", Name: "send", Arguments: []byte("{}")}
	f := streaming([]beat{text("The "), text("ans"), {event: skyl.StreamEvent{Type: skyl.EventToolCall, Index: 1, ToolCall: call}}})
	resp, err := collect(t.Context(), skyl.New(f), question())
	wantIs(t, err, skyl.ErrConnection)
	if calls := resp.ToolCalls(); resp.Text() != "The ans" || resp.StopReason != skyl.StopUnknown || len(calls) != 1 || !calls[0].Incomplete {
		t.Errorf("the partial response is %+v", resp)
	}
}

func TestTimeoutOfAStreamStopsAtContentOrProgress(t *testing.T) {
	pause := then(sleepFor(time.Minute))
	for name, c := range map[string]struct {
		beats []beat
		want  error
	}{
		"content":  {[]beat{text("a"), pause, done("a")}, nil},
		"progress": {[]beat{emit(skyl.EventProgress), pause, text("a"), done("a")}, nil},
		"preamble": {[]beat{emit("preamble"), pause, text("a"), done("a")}, skyl.ErrTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := collect(t.Context(), skyl.New(streaming(c.beats), skyl.WithTimeout(time.Second)), question())
			if !errors.Is(err, c.want) || errors.Is(err, context.Canceled) {
				t.Errorf("%s: the error is %v, want %v", name, err, c.want)
			}
		})
	}
}

func TestStalledStreamTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		resp, err := collect(t.Context(), skyl.New(streaming([]beat{text("a"), then(hang)})), question())
		wantIs(t, err, skyl.ErrTimeout)
		if waited := time.Since(start); waited != 5*time.Minute || resp.Text() != "a" {
			t.Errorf("got %q after %v", resp.Text(), waited)
		}
	})
}

func TestIdleTimeoutThatIsNotPositiveIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := streaming([]beat{text("a"), then(sleepFor(24 * time.Hour)), done("a")})
		resp, err := collect(t.Context(), skyl.New(f, skyl.WithStreamIdleTimeout(0)), question())
		wantText(t, resp, err, "a")
	})
}

func TestSlowConsumerIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := streaming([]beat{text("a"), then(sleepFor(time.Second)), text("b"), then(sleepFor(time.Second)), done("ab")})
		stream, err := skyl.New(f).Stream(t.Context(), question())
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range skyl.Events(stream) {
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestCancellationEndsAStreamWithAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := collect(ctx, skyl.New(streaming([]beat{text("a"), then(hang)})), question())
		wantIs(t, err, context.Canceled)
	})
}

func TestLeavingTheLoopClosesTheStream(t *testing.T) {
	var hooks journal
	f := streaming([]beat{text("a"), text("b"), done("ab")})
	stream, err := skyl.New(f, hooks.option()).Stream(t.Context(), question())
	if err != nil {
		t.Fatal(err)
	}
	for range skyl.Events(stream) { //nolint:errcheck // leaving early is the point
		break
	}
	if !f.opened[0].closed || stream.Next() || stream.Err() != nil || stream.Close() != nil {
		t.Error("the stream is not cleanly closed")
	}
	if len(hooks.events) != 2 || !errors.Is(hooks.events[1].Err, context.Canceled) {
		t.Errorf("the hooks saw %+v", hooks.events)
	}
}

func TestCollectStreamBuildsAResponseForAPlainStream(t *testing.T) {
	stream := &fakeStream{beats: []beat{
		{event: skyl.StreamEvent{Type: skyl.EventThinkingDelta, Text: "hm"}}, text("a"), emit("from a newer release"), text("b"),
		{event: skyl.StreamEvent{Type: skyl.EventDone, StopReason: skyl.StopEndTurn, Usage: &answerUsage}},
	}}
	got, err := skyl.CollectStream(stream, "p", "m")
	want := &skyl.Response{
		Provider: "p", Model: "m", StopReason: skyl.StopEndTurn, Usage: answerUsage,
		Message: skyl.Message{Role: skyl.RoleAssistant, Parts: []skyl.Part{skyl.Reasoning{Text: "hm"}, skyl.Text{Text: "ab"}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) || !stream.closed {
		t.Errorf("got %+v, %v", got, err)
	}
}
