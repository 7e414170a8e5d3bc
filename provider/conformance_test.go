package provider_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/providertest"
	"github.com/skyl-go/skyl/sandbox"
)

func (s subject) handler() http.Handler {
	if s.protocol == "" {
		return http.HandlerFunc(converseHost)
	}
	return sandbox.NewHandler()
}

func TestConformance(t *testing.T) {
	// The stand-ins lack these routes, which clouds_test.go covers.
	omit := map[string][]string{"bedrock": {"models", "count-tokens"}, "vertex gemini": {"models"}, "vertex claude": {"models"}}
	each(t, everyone, func(t *testing.T, s subject) {
		server := httptest.NewServer(s.handler())
		defer server.Close()
		providertest.Run(t, providertest.Target{Provider: s.new(server.URL, sandbox.Key, nil), Model: s.model, EmbedModel: s.embedModel, Omit: omit[s.name]})
	})
}

func TestConformanceUnderFaults(t *testing.T) {
	each(t, everyone, func(t *testing.T, s subject) {
		server := providertest.Server{
			Handler: s.handler(), Key: sandbox.Key, Model: s.model,
			New: func(url, key string) skyl.Provider { return s.new(url, key, nil) },
		}
		if s.protocol != "" && s.name != onVertexClaude.name { // where the model's name chooses the protocol
			server.Failures = map[string]error{
				"sandbox-quota": skyl.ErrQuota, "sandbox-context-length": skyl.ErrContextLength, "sandbox-disconnect": skyl.ErrConnection,
				"sandbox-stream-truncate": skyl.ErrConnection, "sandbox-stream-error": skyl.ErrServer, "sandbox-early-error": skyl.ErrServer,
				"sandbox-status-400": skyl.ErrBadRequest, "sandbox-status-401": skyl.ErrAuth, "sandbox-status-402": skyl.ErrQuota,
				"sandbox-status-404": skyl.ErrNotFound, "sandbox-status-429": skyl.ErrRateLimit, "sandbox-status-529": skyl.ErrServer,
			}
		}
		providertest.RunFaults(t, server)
	})
}
