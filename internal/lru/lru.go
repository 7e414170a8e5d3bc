// Package lru bounds what is remembered about names that callers choose, such as models and tenants.
// It is skyl's own because the root package links nothing but the standard library and the JSON codec.
package lru

import (
	"container/list"
	"iter"
)

// Worth says how much it would hurt to forget an entry.
type Worth int

// The worths.
const (
	Blank   Worth = iota // a new entry would be the same
	Learned              // it would have to be learned again
	InUse                // it must stay
)

// candidates is how many of the least recently used entries are looked at to make room for one.
const candidates = 8

// A Map holds at most its limit of entries, beside those in use. A flood of new names pushes out
// the blank entries first. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	limit  int
	worth  func(V) Worth
	places map[K]*list.Element
	order  list.List // the most recently used first
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// New returns an empty map.
func New[K comparable, V any](limit int, worth func(V) Worth) *Map[K, V] {
	return &Map[K, V]{limit: limit, worth: worth, places: map[K]*list.Element{}}
}

// Get returns key's value, or the zero one, and counts as a use.
func (m *Map[K, V]) Get(key K) (value V) {
	place := m.places[key]
	if place == nil {
		return value
	}
	m.order.MoveToFront(place)
	return place.Value.(*entry[K, V]).value
}

// Add stores the value of a key that the map does not have.
func (m *Map[K, V]) Add(key K, value V) {
	for len(m.places) >= m.limit {
		victim := m.leastWorth()
		if victim == nil {
			break
		}
		delete(m.places, m.order.Remove(victim).(*entry[K, V]).key)
	}
	m.places[key] = m.order.PushFront(&entry[K, V]{key, value})
}

// leastWorth returns the entry to forget, or nil. Those that it passes over get another round.
func (m *Map[K, V]) leastWorth() (victim *list.Element) {
	for range min(candidates, m.order.Len()) {
		oldest := m.order.Back()
		worth := m.worth(oldest.Value.(*entry[K, V]).value)
		if worth == Blank {
			return oldest
		}
		if worth == Learned && victim == nil {
			victim = oldest
		}
		m.order.MoveToFront(oldest)
	}
	return victim
}

// All returns the entries in no fixed order.
func (m *Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, place := range m.places {
			if !yield(key, place.Value.(*entry[K, V]).value) {
				return
			}
		}
	}
}
