package skyl

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// A Fallback is a target to try when the ones before it fail.
type Fallback struct {
	Provider Provider
	// Model replaces [Request.Model], unless it is empty.
	Model string
	// ProviderOptions replaces [Request.ProviderOptions].
	ProviderOptions map[string]any
	// Pacer paces this target. Nil is none: [WithPacer] is for the primary only.
	Pacer Pacer
	// Timeout replaces [WithTimeout] for this target, unless it is 0. A negative one means none.
	Timeout time.Duration
}

// A target is a place to send an attempt: the primary provider, a replica or a fallback.
type target struct {
	Fallback
	name string
	// primary is also true of its replicas, and weight is its share of their traffic.
	primary, replica bool
	weight           float64
	// hurried says that [Client.With] has shortened its timeout.
	hurried bool
	// deployment is what the target's health is kept under, with its model.
	deployment any
}

func newTarget(f Fallback) target {
	if f.Provider == nil {
		panic("skyl: nil Provider")
	}
	t := target{Fallback: f, name: f.Provider.Name(), deployment: f.Provider}
	if !reflect.ValueOf(f.Provider).Comparable() { // it could not be a map's key
		t.deployment = &f.Provider
	}
	return t
}

// targets returns the primary, its replicas and then the fallbacks, with the settings that apply to each.
func (s *settings) targets() []target {
	targets := slices.Concat([]target{s.primary}, s.replicas, s.fallbacks)
	targets[0].primary, targets[0].weight, targets[0].Pacer = true, 1, s.pacer
	for i := range targets {
		t := &targets[i]
		t.hurried = t.Timeout == 0 && orUnlimited(s.timeout) < s.firstTimeout
		t.Timeout = cmp.Or(t.Timeout, s.timeout)
	}
	return targets
}
