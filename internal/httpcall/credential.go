package httpcall

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/classify"
)

// A keyContext notes whether a key function looked into it. One that did may give each caller
// another key, so the refusal of that key says nothing of the others.
type keyContext struct {
	context.Context
	consulted atomic.Bool
}

func (c *keyContext) Value(key any) any {
	value := c.Context.Value(key)
	if !isParentLookup(key, value) {
		c.consulted.Store(true)
	}
	return value
}

// isParentLookup knows the question with which package context finds a new context's parent.
func isParentLookup(key, value any) bool {
	_, keyFits := key.(*int)
	_, valueFits := value.(context.Context)
	return keyFits && valueFits
}

func (r *Reply) authorize(req *http.Request, body []byte) (err error) {
	p := r.endpoint.private()
	if p.Key != nil {
		r.keyContext.Context = req.Context()
		key, err := p.Key(&r.keyContext)
		if err != nil {
			return err
		}
		r.key = strings.TrimSpace(key) // a key read from a file ends in a line break
	}
	switch {
	case r.key == "":
	case strings.ContainsFunc(r.key, unicode.IsControl):
		return errors.New("the key holds a line break or another control character")
	case p.KeyHeader == "":
		req.Header.Set("Authorization", "Bearer "+r.key)
	default:
		req.Header.Set(p.KeyHeader, r.key)
	}
	maps.Copy(req.Header, p.Header)
	if p.Sign != nil {
		r.signed, err = p.Sign(req, body)
	}
	return err
}

// refusesOwnKey reports whether e is about a key that may be this caller's alone.
func (r *Reply) refusesOwnKey(e *skyl.Error) bool {
	return r.keyContext.consulted.Load() && (errors.Is(e.Kind, skyl.ErrAuth) || errors.Is(e.Kind, skyl.ErrQuota))
}

func credentialError(ctx context.Context, err error) *skyl.Error {
	if errors.Is(err, skyl.ErrForbidden) {
		return &skyl.Error{Kind: skyl.ErrForbidden, Message: err.Error(), Cause: err}
	}
	if classified, ok := errors.AsType[*skyl.Error](err); ok {
		own := *classified
		return &own
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
		return classify.Transport(ctx, err)
	}
	return &skyl.Error{Kind: skyl.ErrAuth, Message: "getting credentials: " + err.Error(), Cause: err}
}
