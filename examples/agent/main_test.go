package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/sandbox"
)

func TestItStopsForApprovalAndResumesInAnotherRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "conversation.json")
	run := func(prompt string, approve bool, want string) {
		server := sandbox.New()
		defer server.Close()
		client := skyl.New(anthropic.New(sandbox.Key, anthropic.WithBaseURL(server.URL)))
		if answer, err := converse(t.Context(), client, path, prompt, approve); err != nil || !strings.Contains(answer, want) || server.Stats().Invalid > 0 {
			t.Fatalf("got %q, %v; want %q", answer, err, want)
		}
	}
	run("Please refund order 1042.", false, "-approve")
	run("", false, "-approve")
	run("", true, "was refunded")
}
