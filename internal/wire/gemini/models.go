package gemini

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

// ListModels reads every page of the Gemini API's models, or of a publisher's on Vertex.
// path is the first page's, and has a query.
func ListModels(ctx context.Context, endpoint *httpcall.Endpoint, path string) ([]skyl.ModelInfo, error) {
	return wire.ListModels(ctx, endpoint, path, func(body []byte) (wire.Page, error) { return decodeModels(body, path) })
}

func decodeModels(body []byte, path string) (page wire.Page, err error) {
	var list struct {
		Models    []jsontext.Value `json:"models"`
		Published []jsontext.Value `json:"publisherModels"`
		Next      string           `json:"nextPageToken"`
		Error     *jsontext.Value  `json:"error"`
	}
	if err := jsonx.Unmarshal(body, &list); err != nil {
		return page, err
	}
	if list.Error != nil {
		return page, errors.New("it is an error")
	}
	for _, raw := range append(list.Models, list.Published...) {
		var model struct {
			Name        string `json:"name"`
			DisplayName string `json:"displayName"`
			Input       int    `json:"inputTokenLimit"`
			Output      int    `json:"outputTokenLimit"`
		}
		if err := jsonx.Unmarshal(raw, &model); err != nil {
			return page, err
		}
		page.Models = append(page.Models, skyl.ModelInfo{
			ID: model.Name[strings.LastIndexByte(model.Name, '/')+1:], DisplayName: model.DisplayName,
			MaxInputTokens: model.Input, MaxOutputTokens: model.Output, Raw: []byte(raw),
		})
	}
	if list.Next != "" {
		page.Next = path + "&pageToken=" + url.QueryEscape(list.Next)
	}
	return page, nil
}
