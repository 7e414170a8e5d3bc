//go:build live

package provider_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/skyl-go/skyl/provider"
	"github.com/skyl-go/skyl/provider/providertest"
)

// TestLive runs the conformance suite against each vendor whose key is set, and spends money there.
// <NAME>_MODEL and <NAME>_EMBED_MODEL choose other models, and <NAME>_OMIT lists checks to leave out.
func TestLive(t *testing.T) {
	usual := map[string]string{"openai": "gpt-5.6", "anthropic": "claude-opus-5", "gemini": "gemini-3.6-flash"}
	ran := false
	for _, name := range provider.Names() {
		variable := func(suffix string) string { return os.Getenv(strings.ToUpper(name) + suffix) }
		if variable("_API_KEY") == "" && variable("_MODEL") == "" {
			continue
		}
		ran = true
		t.Run(name, func(t *testing.T) {
			p, err := provider.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			model := cmp.Or(variable("_MODEL"), usual[name])
			if model == "" {
				t.Fatalf("set %s_MODEL", strings.ToUpper(name))
			}
			omit := strings.Fields(strings.ReplaceAll(variable("_OMIT"), ",", " "))
			providertest.Run(t, providertest.Target{Provider: p, Model: model, EmbedModel: variable("_EMBED_MODEL"), Omit: omit})
		})
	}
	if !ran {
		t.Fatal("no <NAME>_API_KEY or <NAME>_MODEL is set")
	}
}
