package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/sandbox"
)

type tenantKey struct{}

// keyOf returns a tenant's key.
func keyOf(tenant string) (string, error) {
	switch tenant {
	case "revoked":
		return "a-revoked-key", nil
	case "unknown":
		return "", errors.New("no such tenant")
	case "unreachable":
		return "", &net.OpError{Op: "dial", Err: errors.New("its key store is down")}
	case "suspended":
		return "", fmt.Errorf("the tenant is suspended: %w", skyl.ErrForbidden)
	}
	return sandbox.Key, nil
}

func keyByScope(ctx context.Context) (string, error) { return keyOf(skyl.ScopeOf(ctx)) }

func keyByContext(ctx context.Context) (string, error) { return keyOf(ctx.Value(tenantKey{}).(string)) }

// A tenancy is a client whose primary has a key for each tenant, and whose fallback has one for all.
type tenancy struct {
	client         *skyl.Client
	primary, spare *sandbox.Server
}

func newTenancy(t *testing.T, key func(context.Context) (string, error)) tenancy {
	primary, spare := inMemory(t), inMemory(t)
	p := anthropic.New("",
		anthropic.WithKeyFunc(key), anthropic.WithBaseURL(primary.URL), anthropic.WithHTTPClient(primary.Client()))
	return tenancy{skyl.New(p, skyl.WithFallback(skyl.Fallback{Provider: onChat.on(spare)})), primary, spare}
}

func (c tenancy) ask(t *testing.T, tenant, scope string) (*skyl.Response, error) {
	req := onMessages.hello()
	req.Scope = scope
	return c.client.Complete(context.WithValue(t.Context(), tenantKey{}, tenant), req)
}

func (c tenancy) wantAnswer(t *testing.T, tenant, scope, provider string) {
	t.Helper()
	if resp, err := c.ask(t, tenant, scope); err != nil || resp.Provider != provider {
		t.Fatalf("the tenant %s got %+v and %v, want an answer from %s", tenant, resp, err, provider)
	}
}

func TestOneTenantsBadKeyLeavesTheOthersAlone(t *testing.T) {
	for _, bad := range []string{"revoked", "unknown", "unreachable"} {
		synctest.Test(t, func(t *testing.T) {
			scoped, unscoped := newTenancy(t, keyByScope), newTenancy(t, keyByContext)
			for range 20 {
				scoped.wantAnswer(t, bad, bad, "compat")
				unscoped.wantAnswer(t, bad, "", "compat")
			}
			if n := scoped.primary.Stats().Requests; n > 5 {
				t.Errorf("a scope's bad key was sent %d times", n)
			}
			scoped.wantAnswer(t, "good", "good", "anthropic")
			unscoped.wantAnswer(t, "good", "", "anthropic")
		})
	}
}

func TestABadKeyThatAllShareSkipsItsTarget(t *testing.T) {
	fetched := func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return "a-revoked-key", ctx.Err()
	}
	for _, key := range []func(context.Context) (string, error){fixedKey("a-revoked-key"), fetched} {
		synctest.Test(t, func(t *testing.T) {
			c := newTenancy(t, key)
			for range 20 {
				c.wantAnswer(t, "anyone", "", "compat")
			}
			if n := c.primary.Stats().Requests; n != 5 {
				t.Errorf("the key was sent %d times", n)
			}
		})
	}
}

func TestAKeyFunctionCanRefuseACallOutright(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newTenancy(t, keyByContext)
		for range 20 {
			_, err := c.ask(t, "suspended", "")
			attempts := len(skyl.ErrorReport(err).Attempts)
			if !errors.Is(err, skyl.ErrForbidden) || errors.Is(err, skyl.ErrAuth) || attempts != 1 {
				t.Fatal(err)
			}
		}
		if n := c.primary.Stats().Requests + c.spare.Stats().Requests; n != 0 {
			t.Errorf("%d requests were sent", n)
		}
		c.wantAnswer(t, "good", "", "anthropic")
	})
}

func TestAFallbacksKeyFunctionCanRefuseACallOutright(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, down := newTenancy(t, keyByScope), inMemory(t, sandbox.WithOutage(sandbox.Outage{}))
		c.client = skyl.New(onChat.on(down), skyl.WithFallback(skyl.Fallback{Provider: c.client.Provider()}))
		if _, err := c.ask(t, "suspended", "suspended"); !errors.Is(err, skyl.ErrForbidden) || down.Stats().Requests != 1 {
			t.Errorf("got %v, with %d requests to the primary", err, down.Stats().Requests)
		}
	})
}
