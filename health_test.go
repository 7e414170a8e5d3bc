package skyl_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

func TestHealthListsEveryTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary := named("primary", sleepFor(2*time.Second), sleepFor(time.Second), limitedFor(time.Minute))
		client := skyl.New(primary, skyl.WithMaxRetries(0))
		start := time.Now()
		wantAnswerFrom(t, client, question(), "primary")
		streamOnce(t, client, question())
		for range 2 {
			_, err := client.Complete(t.Context(), question())
			wantIs(t, err, skyl.ErrRateLimit)
		}
		got := client.With(fallBackTo(named("spare"))).Health()
		got[0].ErrorShare = float64(int(got[0].ErrorShare*100+0.5)) / 100
		want := []skyl.TargetHealth{{
			Provider: "primary", Model: "m", Since: start, ErrorShare: 0.5,
			FirstContent: time.Second, AnswerTime: 2 * time.Second, HeldUntil: time.Now().Add(time.Minute),
		}, {Provider: "spare", Model: "spare-model"}}
		if !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestHealthSaysWhyAndSinceWhenALoneTargetIsUnwell(t *testing.T) {
	for reason, trouble := range map[skyl.SkipReason]step{
		skyl.SkipFailing: failAs(skyl.ErrServer), skyl.SkipRefusing: failAs(skyl.ErrAuth), skyl.SkipHanging: hang,
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFake(trouble)
			client, start := skyl.New(f, skyl.WithMaxRetries(0)), time.Now()
			for range 5 {
				time.Sleep(time.Second)
				_, _ = askWithin(t, client, 10*time.Second) // only health is judged
			}
			if h := client.Health()[0]; !h.Skipped || h.Reason != reason || !h.Since.After(start.Add(time.Second)) {
				t.Errorf("%s: it stands at %+v", reason, h)
			}
			time.Sleep(time.Second)
			f.become(succeed)
			wantAnswerFrom(t, client, question(), "fake")
			if h := client.Health()[0]; h.Skipped || h.Reason != "" || !h.Since.Equal(time.Now()) {
				t.Errorf("%s: once restored it stands at %+v", reason, h)
			}
		})
	}
}
