// Package lazy holds what a provider works out at its first attempt, such as cloud credentials.
package lazy

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/skyl-go/skyl"
)

// A Value is made when it is first needed. A failure is not kept, so the next caller tries again.
type Value[T any] struct {
	provider string
	create   func(context.Context) (*T, error)
	value    atomic.Pointer[T]
	// share is a function so that printing a provider cannot race with the group behind it.
	share func(key string, work func() (any, error)) <-chan singleflight.Result
}

// New returns a value that create makes for the named provider. Its context never ends, since
// callers share its work, and its errors are of type *skyl.Error.
func New[T any](provider string, create func(context.Context) (*T, error)) *Value[T] {
	return &Value[T]{provider: provider, create: create, share: new(singleflight.Group).DoChan}
}

// Get returns the value, or a *skyl.Error of the caller's own. It does not wait past the end of ctx.
func (v *Value[T]) Get(ctx context.Context) (*T, error) {
	if value := v.value.Load(); value != nil {
		return value, nil
	}
	done := v.share("", func() (any, error) {
		if v.value.Load() != nil {
			return nil, nil
		}
		value, err := v.create(context.WithoutCancel(ctx))
		if err == nil {
			v.value.Store(value)
		}
		return nil, err
	})
	var failure skyl.Error
	select {
	case result := <-done:
		if result.Err == nil {
			return v.value.Load(), nil
		}
		if shared, ok := errors.AsType[*skyl.Error](result.Err); ok {
			failure = *shared
		} else {
			failure.Cause = result.Err
		}
	case <-ctx.Done():
		failure.Cause = ctx.Err()
	}
	failure.Provider = v.provider
	return nil, &failure
}
