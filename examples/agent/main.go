// Agent is a tool-using agent that saves its conversation, stops for approval, and resumes.
// Its model is the sandbox, so what it says is simulated.
//
//	go run ./examples/agent "Please refund order 1042."
//	go run ./examples/agent -approve
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/sandbox"
	"github.com/skyl-go/skyl/typed"
)

var errNeedsApproval = errors.New("run again with -approve to allow it")

type order struct {
	Number int `json:"number" jsonschema:"the number on the receipt"`
}

var refund = typed.NewTool("refund", "Refunds an order.", func(_ context.Context, o order) (string, error) {
	return fmt.Sprintf("order %d was refunded", o.Number), nil
})

func main() {
	path := flag.String("history", "conversation.json", "the file that holds the conversation")
	approve := flag.Bool("approve", false, "run the calls that wait for approval")
	flag.Parse()
	server := sandbox.New()
	// For the real host, pass your key and leave the base URL out.
	client := skyl.New(anthropic.New(sandbox.Key, anthropic.WithBaseURL(server.URL)))
	answer, err := converse(context.Background(), client, *path, flag.Arg(0), *approve)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func converse(ctx context.Context, client *skyl.Client, path, prompt string, approve bool) (string, error) {
	history, err := load(path)
	if err != nil {
		return "", err
	}
	if prompt != "" {
		for _, call := range typed.Pending(history) {
			history = append(history, skyl.ToolErrorMessage(call.ID, "the user did not approve this"))
		}
		history = append(history, skyl.UserText(prompt))
	}
	result, err := typed.Run(ctx, client,
		&skyl.Request{Model: "claude-opus-5", Messages: history, Thinking: &skyl.Thinking{Enabled: true}},
		typed.WithTools(refund),
		typed.WithBeforeTools(func(_ context.Context, step *typed.Step) error {
			if len(step.Calls) == 0 || approve && step.Resumed {
				return nil
			}
			return fmt.Errorf("the model asks for %s %s: %w", step.Calls[0].Name, step.Calls[0].Arguments, errNeedsApproval)
		}),
		// Saved at once, so that a crash in the next turn cannot repeat a refund.
		typed.WithAfterTools(func(_ context.Context, step *typed.Step) error { return save(path, step.Messages) }))
	if saveErr := save(path, result.Messages); saveErr != nil {
		return "", errors.Join(err, saveErr)
	}
	if errors.Is(err, errNeedsApproval) {
		return err.Error(), nil
	}
	return result.Text(), err
}

func load(path string) (history []skyl.Message, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &history); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return history, nil
}

// save renames a new file into place, so that a crash leaves the old one whole.
func save(path string, history []skyl.Message) error {
	data, err := json.Marshal(history)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
