package provider_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/provider"
)

func clearEnvironment(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); regexp.MustCompile(`_API_KEY$|_BASE_URL$|^AZURE_|^AWS_|^GOOGLE_`).MatchString(name) {
			t.Setenv(name, "")
		}
	}
}

func TestOpenReadsEachProvidersVariables(t *testing.T) {
	clearEnvironment(t)
	for _, name := range provider.Names() {
		t.Setenv(strings.ToUpper(name)+"_API_KEY", " key-of-"+name+"\n")
		t.Setenv(strings.ToUpper(name)+"_BASE_URL", "http://127.0.0.1/"+name)
	}
	for _, name := range provider.Names() {
		host := &wiretest.Host{Status: 500}
		p := must(provider.Open(name, provider.WithHTTPClient(host.Client()), provider.WithHeader("X-Team", "a")))
		_, err := p.Complete(t.Context(), wiretest.Hello("m"))
		wiretest.WantError(t, err, skyl.ErrServer, name+": ")
		wiretest.WantHidden(t, p, "key-of")
		if r := host.Request; !strings.HasPrefix(r.URL.Path, "/"+name+"/") || !strings.Contains(fmt.Sprint(r.Header), "key-of-"+name+"]") || r.Header.Get("X-Team") != "a" {
			t.Errorf("%s sent %v to %v", name, r.Header, r.URL)
		}
	}
}

func TestARotatingKeyIsSentAsAFixedOneIs(t *testing.T) {
	clearEnvironment(t)
	for _, name := range provider.Names() {
		headers := func(key provider.Option) string {
			host := &wiretest.Host{Status: 500}
			_, _ = must(provider.Open(name, key, provider.WithBaseURL("http://127.0.0.1"), provider.WithHTTPClient(host.Client()))).Complete(t.Context(), wiretest.Hello("m"))
			return fmt.Sprint(host.Request.Header)
		}
		if fixed, rotating := headers(provider.WithAPIKey("k")), headers(provider.WithKeyFunc(fixedKey("k"))); fixed != rotating {
			t.Errorf("%s: %s and %s", name, fixed, rotating)
		}
	}
}

func TestOpenNamesWhatIsMissing(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("AZURE_OPENAI_API_KEY", "k")
	t.Setenv("VLLM_BASE_URL", "localhost:8000")
	for name, want := range map[string]string{
		"groq": "set GROQ_API_KEY", "anthropic": "set ANTHROPIC_API_KEY", "azure": "set AZURE_BASE_URL", "compat": "set COMPAT_BASE_URL",
		"vllm": "http://host/path", "grok": "choose from anthropic, azure",
	} {
		if _, err := provider.Open(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	must(provider.Open("ollama"))
	t.Setenv("OPENAI_API_KEY", "k")
	_, err := provider.Open("openai", provider.WithoutEnvironment())
	wiretest.WantError(t, err, skyl.ErrAuth, "no API key")
}

func TestTheKeyIsAskedForOnEveryAttempt(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("GOOGLE_CLOUD_PROJECT", "p")
	for _, name := range provider.Names() {
		synctest.Test(t, func(t *testing.T) {
			host, asked := &wiretest.Host{Status: 500}, 0
			p := must(provider.Open(name, provider.WithName("mine"), provider.WithBaseURL("http://127.0.0.1"), provider.WithHTTPClient(host.Client()),
				provider.WithKeyFunc(func(context.Context) (string, error) { asked++; return fmt.Sprint("key-", asked), nil })))
			_, err := skyl.New(p).Complete(t.Context(), wiretest.Hello("m"))
			if wiretest.WantError(t, err, skyl.ErrServer, "mine: "); !strings.Contains(fmt.Sprint(host.Request.Header), "key-4") {
				t.Errorf("%s last sent %v", name, host.Request.Header)
			}
		})
	}
}
