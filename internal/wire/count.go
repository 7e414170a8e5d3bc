package wire

import (
	"errors"

	"github.com/skyl-go/skyl/internal/jsonx"
)

// DecodeInputTokens reads a token count in the form that Messages and Responses share.
func DecodeInputTokens(body []byte) (int, error) {
	var count struct {
		InputTokens *int `json:"input_tokens"`
	}
	if err := jsonx.Unmarshal(body, &count); err != nil {
		return 0, err
	}
	if count.InputTokens == nil || *count.InputTokens < 0 {
		return 0, errors.New("it has no count of input_tokens")
	}
	return *count.InputTokens, nil
}
