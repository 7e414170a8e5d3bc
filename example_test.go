package skyl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/openai"
	"github.com/skyl-go/skyl/sandbox"
)

func onSandbox(server *sandbox.Server) skyl.Provider {
	return openai.New(sandbox.Key, openai.WithBaseURL(server.URL+"/v1"))
}

func capitalQuestion(model string) *skyl.Request {
	return &skyl.Request{Model: model, Messages: []skyl.Message{skyl.UserText("What is the capital of France?")}}
}

// A batch job can wait: 9 attempts, with ceilings of 1, 2, 4 … 64 and 120 s between them.
func Example_patientBatchJob() {
	server := sandbox.New()
	defer server.Close()
	server.Script(sandbox.Status(503), sandbox.Reply("Paris."))

	client := skyl.New(onSandbox(server), skyl.WithMaxRetries(8), skyl.WithRetryDelay(time.Second, 2*time.Minute))
	resp, err := client.Complete(context.Background(), capitalQuestion("gpt-5.6"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Text(), "Attempts:", server.Stats().Requests)
	// Output: Paris. Attempts: 2
}

// The sandbox asks for a wait of 1 s each time. The cap keeps all three waits within 150 ms.
func Example_fastRetryTest() {
	server := sandbox.New()
	defer server.Close()

	client := skyl.New(onSandbox(server),
		skyl.WithMaxRetries(3),
		skyl.WithRetryDelay(time.Millisecond, 10*time.Millisecond),
		skyl.WithRetryAfterCap(50*time.Millisecond))
	_, err := client.Complete(context.Background(), capitalQuestion("sandbox-status-429"))
	fmt.Println(errors.Is(err, skyl.ErrRateLimit), "Attempts:", server.Stats().Requests)
	// Output: true Attempts: 4
}

// A handler with 30 s to answer gives even a hung provider two attempts.
func Example_handlerBudget() {
	server := sandbox.New()
	defer server.Close()
	server.Script(sandbox.Fail(sandbox.FaultDisconnect), sandbox.Reply("Paris."))

	client := skyl.New(onSandbox(server),
		skyl.WithMaxRetries(1),
		skyl.WithTimeout(12*time.Second),
		skyl.WithRetryDelay(200*time.Millisecond, 2*time.Second))
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	resp, err := client.Complete(ctx, capitalQuestion("gpt-5.6"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Text(), "Attempts:", server.Stats().Requests)
	// Output: Paris. Attempts: 2
}
