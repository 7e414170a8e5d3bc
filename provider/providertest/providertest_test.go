package providertest_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/openai"
	"github.com/skyl-go/skyl/provider/providertest"
	"github.com/skyl-go/skyl/sandbox"
)

// careless loses the answer, and hides the kind of each error.
type careless struct{ skyl.Provider }

func (c careless) Complete(ctx context.Context, req *skyl.Request) (*skyl.Response, error) {
	resp, err := c.Provider.Complete(ctx, req)
	if err != nil {
		return nil, errors.New("it failed")
	}
	resp.Message.Parts = nil
	return resp, nil
}

func TestABrokenProviderFails(t *testing.T) {
	open := func(url, key string) skyl.Provider { return careless{openai.New(key, openai.WithBaseURL(url+"/v1"))} }
	suites := map[string]func(){
		"Run": func() {
			server := sandbox.New()
			defer server.Close()
			providertest.Run(t, providertest.Target{Provider: open(server.URL, sandbox.Key), Model: "m"})
		},
		"RunFaults": func() {
			providertest.RunFaults(t, providertest.Server{Handler: sandbox.NewHandler(), Key: sandbox.Key, Model: "m", New: open})
		},
	}
	if suite := suites[os.Getenv("BROKEN_SUITE")]; suite != nil {
		suite()
		return
	}
	for name := range suites {
		child := exec.Command(os.Args[0], "-test.run="+t.Name())
		child.Env = append(os.Environ(), "BROKEN_SUITE="+name)
		if output, err := child.CombinedOutput(); err == nil || !bytes.Contains(output, []byte("--- FAIL: "+t.Name()+"/")) {
			t.Errorf("%s let it pass: %v\n%s", name, err, output)
		}
	}
}
