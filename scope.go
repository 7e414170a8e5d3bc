package skyl

import "context"

type scopeKey struct{}

// ScopeOf returns the [Request.Scope] of the call that ctx belongs to, so that a provider's key
// function can choose that tenant's key.
func ScopeOf(ctx context.Context) string {
	scope, _ := ctx.Value(scopeKey{}).(string)
	return scope
}

func withScope(ctx context.Context, scope string) context.Context {
	if scope == ScopeOf(ctx) { // a call made inside another must not inherit its scope
		return ctx
	}
	return context.WithValue(ctx, scopeKey{}, scope)
}
