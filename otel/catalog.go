package otel

import (
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
)

// Model names may come from a program's own users. Names that no provider has accepted get only a
// part of the room, so that typos cannot crowd out the models that work.
const (
	maxTargets           = 256
	maxUnacceptedTargets = 64
)

// A series holds one target's metric attributes, ready made since sorting them is costly.
type series struct {
	catchAll   bool
	attributes []attribute.KeyValue
	add        []metric.AddOption
	record     []metric.RecordOption
	input      []metric.RecordOption
	output     []metric.RecordOption
}

func newSeries(t target) *series {
	s := &series{catchAll: t.model == other, attributes: t.attributes()}
	s.add, s.record = []metric.AddOption{s.with()}, []metric.RecordOption{s.with()}
	s.input = []metric.RecordOption{s.with(semconv.GenAITokenTypeInput)}
	s.output = []metric.RecordOption{s.with(semconv.GenAITokenTypeOutput)}
	return s
}

func (s *series) with(more ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(append(more, s.attributes...)...))
}

// A catalog bounds the targets that metrics tell apart.
type catalog struct {
	mu         sync.Mutex
	known      map[target]*series
	unaccepted int
}

func newCatalog() *catalog { return &catalog{known: map[target]*series{}} }

// series returns t's series, or its provider's catch-all. accepted says that the provider answered t.
func (c *catalog) series(t target, accepted bool) *series {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.known[t]; s != nil {
		return s
	}
	switch {
	case len(c.known) >= maxTargets, !accepted && c.unaccepted >= maxUnacceptedTargets:
		t.model = other
	case !accepted:
		c.unaccepted++
	}
	if c.known[t] == nil {
		t.model = strings.Clone(t.model) // it may be the start of a huge string
		c.known[t] = newSeries(t)
	}
	return c.known[t]
}
