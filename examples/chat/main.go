// Chat is a streaming chat backend with a 30 s budget and failover. Its two providers are
// sandboxes, and the first is down, so every answer is simulated and comes from the second.
//
//	go run ./examples/chat
//	curl -N 127.0.0.1:8090/chat -d 'What is the capital of France?'
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/gemini"
	"github.com/skyl-go/skyl/sandbox"
)

const (
	budget           = 30 * time.Second
	maxQuestionBytes = 64 << 10
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8090", "where to listen")
	flag.Parse()
	down, up := sandbox.New(sandbox.WithOutage(sandbox.Outage{})), sandbox.New()
	// For the real hosts, pass your keys and leave the base URLs out.
	primary := anthropic.New(sandbox.Key, anthropic.WithBaseURL(down.URL))
	backup := gemini.New(sandbox.Key, gemini.WithBaseURL(up.URL+"/v1beta"))

	log.Printf("listening on %s; the answers are simulated", *addr)
	server := &http.Server{Addr: *addr, Handler: newBackend(primary, backup), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func newBackend(primary, backup skyl.Provider) http.Handler {
	client := skyl.New(primary,
		skyl.WithMaxRetries(1),
		skyl.WithTimeout(12*time.Second), // to the first word, so a hung primary leaves time for the backup
		skyl.WithRetryDelay(200*time.Millisecond, 2*time.Second),
		skyl.WithRetryBudget(0.1),
		skyl.WithFallback(skyl.Fallback{Provider: backup, Model: "gemini-3.6-flash"}),
		skyl.WithHook(func(_ context.Context, e skyl.HookEvent) {
			if e.Err != nil {
				log.Printf("attempt %d failed: %v", e.Attempt, e.Err)
			}
		}))
	mux := http.NewServeMux()
	mux.HandleFunc("POST /chat", func(w http.ResponseWriter, r *http.Request) { chat(client, w, r) })
	return mux
}

func chat(client *skyl.Client, w http.ResponseWriter, r *http.Request) {
	question, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxQuestionBytes))
	if err != nil || len(question) == 0 {
		http.Error(w, "send a question of at most 64 KiB", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), budget)
	defer cancel()
	stream, err := client.Stream(ctx, &skyl.Request{Model: "claude-opus-5", Messages: []skyl.Message{skyl.UserText(string(question))}})
	if err != nil { // nothing has been written yet, so the status can be honest
		http.Error(w, "no provider could answer", http.StatusServiceUnavailable)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(name, text string) {
		data, _ := json.Marshal(text) // a string always encodes
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
		if http.NewResponseController(w).Flush() != nil {
			cancel() // the reader has gone
		}
	}
	for event, err := range skyl.Events(stream) {
		switch {
		case err != nil:
			send("error", "the answer was cut off")
		case event.Type == skyl.EventTextDelta:
			send("text", event.Text)
		case event.Type == skyl.EventDone:
			send("done", event.Response.Provider)
		}
	}
}
