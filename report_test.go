package skyl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/skyl-go/skyl"
)

var (
	wastedUsage   = skyl.Usage{InputTokens: 7}
	billedFailure = failWith(skyl.Error{Kind: skyl.ErrServer, Usage: wastedUsage})
)

// wantReport wants one attempt for each line, as "provider/model ok" or "provider/model failed".
func wantReport(t *testing.T, report skyl.Report, usage skyl.Usage, want ...string) {
	t.Helper()
	var got []string
	for _, a := range report.Attempts {
		outcome := "ok"
		if a.Err != nil {
			outcome = "failed"
		}
		got = append(got, fmt.Sprintf("%s/%s %s", a.Provider, a.Model, outcome))
	}
	if !slices.Equal(got, want) || report.Usage() != usage {
		t.Errorf("the report has %q and %+v, want %q and %+v", got, report.Usage(), want, usage)
	}
}

func TestAResponseReportsEveryAttempt(t *testing.T) {
	var hooks journal
	client := skyl.New(named("primary", billedFailure), fallBackTo(named("spare", succeed)), hooks.option())
	resp, err := client.Complete(t.Context(), question())
	wantText(t, resp, err, "from spare")
	wantReport(t, resp.Report(), wastedUsage.Add(answerUsage), "primary/m failed", "spare/spare-model ok")
	if id := resp.Report().CallID; id == "" || id != hooks.events[0].CallID {
		t.Errorf("the report is of call %q, and the hooks saw %q", id, hooks.events[0].CallID)
	}
}

// A renaming provider answers as a dated model, as real ones do.
type renaming struct{ *capable }

func (r renaming) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	resp, err := r.capable.Complete(ctx, req)
	resp.Model = req.Model + "-2026"
	return resp, err
}

func (r renaming) Embed(ctx context.Context, req *skyl.EmbedRequest) (*skyl.EmbedResponse, error) {
	resp, err := r.capable.Embed(ctx, req)
	resp.Model = req.Model + "-2026"
	return resp, err
}

func TestALoneAttemptIsReportedUnderItsTarget(t *testing.T) {
	plain := &capable{fake: newFake(succeed)}
	for _, p := range []skyl.Provider{plain, renaming{plain}} {
		resp, err := skyl.New(p).Complete(t.Context(), question())
		wantText(t, resp, err, "from fake")
		wantReport(t, resp.Report(), answerUsage, "fake/m ok")
		vectors, err := skyl.New(p).Embed(t.Context(), embedding("a"))
		if err != nil {
			t.Fatal(err)
		}
		wantReport(t, vectors.Report(), skyl.Usage{InputTokens: 1}, "fake/m ok")
	}
}

func TestAnErrorReportsEveryAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := skyl.New(newFake(billedFailure), skyl.WithMaxRetries(1))
		_, err := client.Complete(t.Context(), question())
		report := skyl.ErrorReport(fmt.Errorf("wrapped: %w", err))
		wantReport(t, report, wastedUsage.Add(wastedUsage), "fake/m failed", "fake/m failed")

		_, refused := client.With(skyl.WithPacer(&gate{step: limitedFor(1)})).Complete(t.Context(), question())
		for _, err := range []error{refused, errors.New("another"), nil} {
			wantReport(t, skyl.ErrorReport(err), skyl.Usage{})
		}
	})
}

func TestAStreamReportsItsAttemptsSoFar(t *testing.T) {
	client := skyl.New(named("primary", billedFailure), fallBackTo(named("spare", succeed)))
	stream, err := client.Stream(t.Context(), question())
	if err != nil {
		t.Fatal(err)
	}
	attempts := []string{"primary/m failed", "spare/spare-model ok"}
	early := skyl.StreamReport(stream)
	resp, err := skyl.CollectStream(stream, "", "")
	wantText(t, resp, err, "from spare")
	wantReport(t, early, wastedUsage, attempts...)
	wantReport(t, skyl.StreamReport(stream), wastedUsage.Add(answerUsage), attempts...)
	wantReport(t, resp.Report(), wastedUsage.Add(answerUsage), attempts...)
	wantReport(t, skyl.StreamReport(&fakeStream{}), skyl.Usage{})
}

func TestEmbeddingsReportEveryPiece(t *testing.T) {
	f := &capable{fake: newFake(succeed), maxInputs: 2}
	resp, err := skyl.New(f).Embed(t.Context(), embedding("a", "b", "c"))
	if err != nil {
		t.Fatal(err)
	}
	wantReport(t, resp.Report(), skyl.Usage{InputTokens: 3}, "fake/m ok", "fake/m ok")

	f.become(succeed, failAs(skyl.ErrBadRequest))
	_, err = skyl.New(f).Embed(t.Context(), embedding("a", "b", "c"))
	wantReport(t, skyl.ErrorReport(err), skyl.Usage{InputTokens: 2}, "fake/m ok", "fake/m failed")
}
