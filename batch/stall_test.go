package batch_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/batch"
	"github.com/skyl-go/skyl/sandbox"
)

func TestMaxPauseCountsEveryKindOfWait(t *testing.T) {
	const maxPause = 10 * time.Minute
	for name, c := range map[string]struct {
		failure sandbox.Step
		kind    error
		within  time.Duration
	}{
		"429s with an hour's hint": {sandbox.Step{Status: 429, RetryAfter: time.Hour}, skyl.ErrRateLimit, time.Minute / 2},
		"429s with a short hint":   {sandbox.Status(429), skyl.ErrRateLimit, time.Minute / 2},
		"503s with an hour's hint": {sandbox.Step{Status: 503, RetryAfter: time.Hour}, skyl.ErrServer, time.Minute / 2},
		"503s":                     {sandbox.Status(503), skyl.ErrServer, 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, began := newFixture(t, numberedRows(100)), time.Now()
				f.MaxPause = maxPause
				f.host.Script(make([]sandbox.Step, 10)...)
				f.host.Script(slices.Repeat([]sandbox.Step{c.failure}, 5000)...)
				status, err := f.Run(t.Context())
				if took := time.Since(began); took < maxPause || took > maxPause+c.within {
					t.Errorf("it stopped after %v", took)
				}
				if !errors.Is(err, batch.ErrStopped) || !errors.Is(err, c.kind) {
					t.Errorf("got %v", err)
				}
				if status.Answered != 10 || status.Failed != 0 {
					t.Errorf("got %+v", status)
				}
			})
		})
	}
}

func TestPausesShorterThanMaxPauseDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, threeRows)
		f.Concurrency, f.MaxPause = 1, 2*time.Minute
		f.host.Script(slices.Repeat([]sandbox.Step{{Status: 429, RetryAfter: time.Minute}, {}}, 3)...)
		f.run(6, "")
		f.wantOutcomes("1:one", "2:two", "3:three")
	})
}

func TestOneRowsLongRetriesDoNotStopTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, threeRows)
		f.Concurrency, f.MaxPause = 1, time.Minute
		f.host.Script(sandbox.Status(500), sandbox.Step{Delay: 5 * time.Minute})
		f.run(2+1+2, "") // with one probe
		f.wantOutcomes("1:one", "2:two", "3:three")
	})
}

func TestARowsOwnWordsDoNotStopTheJob(t *testing.T) {
	for words, kind := range map[string]string{
		"invalid api key": "auth", "credit balance is too low": "quota", "unknown model": "not_found",
	} {
		synctest.Test(t, func(t *testing.T) {
			rows := fmt.Sprintf("text\n%s\ntwo\n", words)
			quote := sandbox.Step{Status: 400, Body: fmt.Sprintf(`{"error":{"message":"Cannot use '%s'"}}`, words)}
			f := newFixture(t, rows)
			f.Concurrency = 1
			f.host.Script(quote)
			f.run(2+1, "") // with one probe
			f.wantOutcomes("1:"+kind, "2:two")

			f = newFixture(t, rows)
			f.Concurrency = 1
			f.host.Script(quote, quote) // the probe meets it too, so the words were the provider's
			f.run(2, words)
		})
	}
}
