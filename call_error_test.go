package skyl_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
)

// signed makes s fail as a real provider does: with an *Error that has its name.
func signed(name string, s step) *fake {
	return named(name, func(ctx context.Context) error {
		err := s(ctx)
		e, ok := errors.AsType[*skyl.Error](err)
		if !ok {
			e = &skyl.Error{Cause: err}
		}
		e.Provider = name
		return e
	})
}

func TestTheFinalErrorIsFromATargetThatCouldHaveServed(t *testing.T) {
	for name, c := range map[string]struct {
		primary, spare step
		chief          string
	}{
		"a rate limit before a missing feature": {limitedFor(time.Hour), failAs(skyl.ErrUnsupported), "primary"},
		"an outage before a bad request":        {failAs(skyl.ErrServer), failAs(skyl.ErrBadRequest), "primary"},
		"an outage before a bad key":            {failAs(skyl.ErrServer), failAs(skyl.ErrAuth), "primary"},
		"a fallback's outage":                   {failAs(skyl.ErrContextLength), failAs(skyl.ErrServer), "spare"},
		"an empty account before a lost model":  {failAs(skyl.ErrQuota), failAs(skyl.ErrNotFound), "primary"},
		"the last of two outages":               {failAs(skyl.ErrServer), failAs(skyl.ErrConnection), "spare"},
		"the first where none could":            {failAs(skyl.ErrContextLength), failAs(skyl.ErrUnsupported), "primary"},
		"an outage before the caller's leaving": {failAs(skyl.ErrServer), hang, "primary"},
		"the one that the caller waited on":     {failAs(skyl.ErrContextLength), hang, "spare"},
		"the primary's verdict on the request": {
			firstThen(failAs(skyl.ErrServer), failAs(skyl.ErrBadRequest)), failAs(skyl.ErrServer), "primary",
		},
		"a fallback's outright refusal": {failAs(skyl.ErrServer), failAs(skyl.ErrForbidden), "spare"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := skyl.New(signed("primary", c.primary), fallBackTo(signed("spare", c.spare)))
				_, err := askWithin(t, client, time.Minute)
				if e, ok := errors.AsType[*skyl.Error](err); !ok || e.Provider != c.chief {
					t.Fatalf("errors.As finds %q in %q, want the error of %s", e, err, c.chief)
				}
				for _, target := range []string{"primary/m: ", "spare/spare-model: "} {
					if !strings.Contains(err.Error(), target) {
						t.Errorf("%q lacks %q", err, target)
					}
				}
			})
		})
	}
}

func TestAPacersRefusalComesBeforeAFallbacksMissingFeature(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := skyl.New(named("primary", succeed),
			skyl.WithPacer(&gate{step: limitedFor(time.Hour)}), fallBackTo(named("spare", failAs(skyl.ErrUnsupported))))
		_, err := client.Complete(t.Context(), question())
		if e, ok := errors.AsType[*skyl.Error](err); !ok || e.RetryAfter != time.Hour {
			t.Errorf("errors.As finds %q in %q, want the pacer's refusal", e, err)
		}
	})
}
