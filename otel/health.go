package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

const skipReasonKey = attribute.Key("skyl.target.reason")

// ObserveHealth exports [skyl.Client.Health] as gauges, until stop is called. They name at most 256
// models, and leave out the rest.
func ObserveHealth(client *skyl.Client, opts ...Option) (stop func() error, err error) {
	meter := newSettings(opts).meter()
	var errs []error
	var all []metric.Observable
	gauge := func(name, unit, description string) metric.Float64ObservableGauge {
		g, err := meter.Float64ObservableGauge("skyl.client.target."+name,
			metric.WithUnit(unit), metric.WithDescription(description))
		all, errs = append(all, g), append(errs, err)
		return g
	}
	g := &healthGauges{
		catalog:      newCatalog(),
		skipped:      gauge("skipped", "{target}", "1 while a target is skipped, with the reason, and otherwise 0."),
		age:          gauge("standing.age", "s", "Time since a target was skipped, restored or first called."),
		errorShare:   gauge("errors", "1", "Share of a target's recent attempts that failed."),
		firstContent: gauge("first_content", "s", "Recent mean time to a stream's first content."),
		hold:         gauge("hold", "s", "What is left of a wait that the provider asked for."),
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	registration, err := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for _, h := range client.Health() {
			g.observe(o, &h)
		}
		return nil
	}, all...)
	if err != nil {
		return nil, err
	}
	return registration.Unregister, nil
}

type healthGauges struct {
	catalog                                      *catalog
	skipped, age, errorShare, firstContent, hold metric.Float64ObservableGauge
}

func (g *healthGauges) observe(o metric.Observer, h *skyl.TargetHealth) {
	if h.Since.IsZero() {
		return
	}
	answered := h.FirstContent > 0 || h.AnswerTime > 0
	s := g.catalog.series(targetOf(skyl.OpComplete, h.Provider, h.Model), answered)
	if s.catchAll { // the standings of many models make no one figure
		return
	}
	now, target := clock.Now(), s.with()
	if h.Skipped {
		o.ObserveFloat64(g.skipped, 1, s.with(skipReasonKey.String(string(h.Reason))))
	} else {
		o.ObserveFloat64(g.skipped, 0, target)
	}
	o.ObserveFloat64(g.age, now.Sub(h.Since).Seconds(), target)
	o.ObserveFloat64(g.errorShare, h.ErrorShare, target)
	o.ObserveFloat64(g.hold, max(0, h.HeldUntil.Sub(now).Seconds()), target)
	if h.FirstContent > 0 {
		o.ObserveFloat64(g.firstContent, h.FirstContent.Seconds(), target)
	}
}
