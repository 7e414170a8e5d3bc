package converse

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

const profilesPath = "/inference-profiles?maxResults=1000"

// ListModels returns the foundation models and then the inference profiles, through which most
// newer models must be called. endpoint is the control plane's.
func ListModels(ctx context.Context, endpoint *httpcall.Endpoint) ([]skyl.ModelInfo, error) {
	models, err := wire.ListModels(ctx, endpoint, "/foundation-models", decodeModels)
	if err != nil {
		return nil, err
	}
	profiles, err := wire.ListModels(ctx, endpoint, profilesPath, decodeModels)
	if err != nil {
		return nil, err
	}
	return append(models, profiles...), nil
}

func decodeModels(body []byte) (page wire.Page, err error) {
	var list struct {
		Models   []jsontext.Value `json:"modelSummaries"`
		Profiles []jsontext.Value `json:"inferenceProfileSummaries"`
		Next     string           `json:"nextToken"`
	}
	if err := jsonx.Unmarshal(body, &list); err != nil {
		return page, err
	}
	if list.Models == nil && list.Profiles == nil {
		return page, errors.New("it has no list of models")
	}
	for _, raw := range append(list.Models, list.Profiles...) {
		var entry struct {
			ModelID     string `json:"modelId"`
			ModelName   string `json:"modelName"`
			ProfileID   string `json:"inferenceProfileId"`
			ProfileName string `json:"inferenceProfileName"`
		}
		if err := jsonx.Unmarshal(raw, &entry); err != nil {
			return page, err
		}
		page.Models = append(page.Models, skyl.ModelInfo{
			ID: cmp.Or(entry.ModelID, entry.ProfileID), DisplayName: cmp.Or(entry.ModelName, entry.ProfileName), Raw: []byte(raw),
		})
	}
	if list.Next != "" {
		page.Next = profilesPath + "&nextToken=" + url.QueryEscape(list.Next)
	}
	return page, nil
}
