package httpcall

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
)

const (
	// minSecretLength leaves out placeholders such as "x", which would shred every message.
	minSecretLength = 4
	maxMessageBytes = 2 << 10
	maxBodyKept     = 64 << 10
)

// secretsIn returns the credentials that a user may have put in the base URL or in headers.
func secretsIn(base *url.URL, header http.Header) []string {
	var secrets []string
	if password, ok := base.User.Password(); ok {
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(base.User.Username()+":"+password)))
	}
	for _, named := range []map[string][]string{header, base.Query()} {
		for name, values := range named {
			if !namesSecret(strings.ToLower(name)) {
				continue
			}
			for _, value := range values {
				secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer"
			}
		}
	}
	return secrets
}

func namesSecret(name string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "sig", "password", "cookie"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

// redact removes secrets from e, also as a URL or JSON would spell them. It shortens texts only
// afterwards, so that no cut leaves half a secret behind.
func redact(e *skyl.Error, secrets []string) {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) < minSecretLength {
			continue
		}
		for _, spelling := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			pairs = append(pairs, spelling, "[redacted]")
		}
	}
	clean := strings.NewReplacer(pairs...).Replace
	e.Message, e.Body = shorten(clean(e.Message), maxMessageBytes), shorten(clean(e.Body), maxBodyKept)
	e.Code, e.RequestID = clean(e.Code), clean(e.RequestID)
	if e.Cause != nil {
		if text := clean(e.Cause.Error()); text != e.Cause.Error() {
			e.Cause = errors.New(text)
		}
	}
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
