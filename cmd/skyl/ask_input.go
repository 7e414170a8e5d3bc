package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/textfile"
)

const maxAttachmentBytes = 32 << 20

// buildQuestion puts the attachments and piped stdin before the prompt, where models use them best.
func buildQuestion(ctx context.Context, prompt string, stdin io.Reader, attachments []string) (skyl.Message, error) {
	question := skyl.Message{Role: skyl.RoleUser}
	for _, path := range attachments {
		part, err := readAttachment(path)
		if err != nil {
			return question, fmt.Errorf("--attach: %w", err)
		}
		question.Parts = append(question.Parts, part)
	}
	if !isTerminal(stdin) {
		piped, err := readPiped(ctx, stdin)
		if err != nil {
			return question, fmt.Errorf("stdin: %w", err)
		}
		prompt = strings.Trim(strings.TrimRight(piped, "\n")+"\n\n"+prompt, "\n")
	}
	if strings.TrimSpace(prompt) == "" {
		return question, errors.New("there is no prompt: give it as an argument or on stdin")
	}
	question.Parts = append(question.Parts, skyl.Text{Text: prompt})
	return question, nil
}

// readPiped lets Ctrl-C end the wait for a pipe, which a read alone would not.
func readPiped(ctx context.Context, stdin io.Reader) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = textfile.Read(stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func readAttachment(path string) (skyl.Part, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxAttachmentBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) == 0:
		return nil, fmt.Errorf("%s is empty", path)
	case len(data) > maxAttachmentBytes:
		return nil, fmt.Errorf("%s is larger than the limit of 32 MiB", path)
	}
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return skyl.Image{MediaType: mediaType, Data: data}, nil
	case "application/pdf":
		return skyl.Document{MediaType: mediaType, Data: data, Name: filepath.Base(path)}, nil
	}
	text, err := textfile.Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not PNG, JPEG, GIF, WebP or PDF, and %w", path, err)
	}
	return skyl.Text{Text: fmt.Sprintf("File %s:\n%s\n\n", filepath.Base(path), strings.TrimRight(text, "\n"))}, nil
}
