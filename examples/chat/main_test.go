package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/gemini"
	"github.com/skyl-go/skyl/sandbox"
)

func TestAHungPrimaryLeavesTimeForTheBackup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.NewInMemory()
		defer server.Close()
		server.Script(sandbox.Fail(sandbox.FaultHang), sandbox.Reply("Paris."))
		backend := newBackend(anthropic.New(sandbox.Key, anthropic.WithBaseURL(server.URL), anthropic.WithHTTPClient(server.Client())),
			gemini.New(sandbox.Key, gemini.WithBaseURL(server.URL+"/v1beta"), gemini.WithHTTPClient(server.Client())))
		answer, start := httptest.NewRecorder(), time.Now()
		backend.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/chat", strings.NewReader("Capital?")))
		if got := answer.Body.String(); got != "event: text\ndata: \"Paris.\"\n\nevent: done\ndata: \"gemini\"\n\n" || time.Since(start) != 12*time.Second {
			t.Errorf("after %v: %q", time.Since(start), got)
		}
	})
}
