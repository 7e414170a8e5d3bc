// The program whose size is measured: one call that may go to three providers.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/gemini"
	"github.com/skyl-go/skyl/provider/openai"
)

func main() {
	client := skyl.New(openai.New(os.Getenv("OPENAI_API_KEY")),
		skyl.WithFallback(skyl.Fallback{Provider: anthropic.New(os.Getenv("ANTHROPIC_API_KEY")), Model: "claude-opus-5"}),
		skyl.WithFallback(skyl.Fallback{Provider: gemini.New(os.Getenv("GEMINI_API_KEY")), Model: "gemini-3.6-flash"}))
	fmt.Println(client.Complete(context.Background(), &skyl.Request{Model: "gpt-5.6", Messages: []skyl.Message{skyl.UserText("Hello.")}}))
}
