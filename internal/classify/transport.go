package classify

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/skyl-go/skyl"
)

// Transport classifies a failure to send a request under ctx, or to read its response.
func Transport(ctx context.Context, err error) *skyl.Error {
	if ctx.Err() != nil {
		return &skyl.Error{Cause: ctx.Err()}
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the URL may hold a secret
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		// The cause is not kept: it would pose as the caller's own deadline.
		return &skyl.Error{Kind: skyl.ErrTimeout, Message: err.Error()}
	}
	if errors.Is(err, context.Canceled) {
		return &skyl.Error{Kind: skyl.ErrConnection, Message: err.Error()}
	}
	if strings.Contains(err.Error(), "invalid header field") { // net/http has no type for it
		return &skyl.Error{Kind: skyl.ErrBadRequest, Cause: err}
	}
	e := &skyl.Error{Kind: skyl.ErrConnection, Cause: err}
	if _, badCertificate := errors.AsType[*tls.CertificateVerificationError](err); badCertificate || errors.Is(err, http.ErrSchemeMismatch) {
		e.ShouldRetry = new(false) // another target may do, but waiting will not
	}
	return e
}
