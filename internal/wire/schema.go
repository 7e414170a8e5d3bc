package wire

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// ToolSchema returns the schema of tool's parameters.
func ToolSchema(tool skyl.Tool) (jsontext.Value, error) {
	if tool.Parameters == nil {
		return jsontext.Value(`{"type":"object","properties":{}}`), nil
	}
	schema, err := jsonx.Schema(tool.Parameters)
	if err != nil {
		return nil, fmt.Errorf("the Parameters of tool %q: %w", tool.Name, err)
	}
	return schema, nil
}
