package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider"
)

func newModelsCommand() *cobra.Command {
	retry := defaultRetryFlags()
	var baseURL string
	var asJSON bool
	names := append(provider.Names(), sandboxName)
	cmd := &cobra.Command{
		Use:       "models PROVIDER",
		Short:     "List a provider's models",
		Long:      "List a provider's models, one id a line.\n\nProviders: " + strings.Join(names, ", ") + ".",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one provider: %s", strings.Join(names, ", "))
			}
			opts, err := retry.options()
			if err != nil {
				return err
			}
			t, err := openProvider(args[0], baseURL, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer t.close()
			models, err := skyl.New(t.provider, append(opts, announceRetries(cmd.ErrOrStderr()))...).Models(cmd.Context())
			if err != nil {
				return err
			}
			return printModels(cmd.OutOrStdout(), models, asJSON)
		},
	}
	cmd.Flags().StringVar(&baseURL, "base-url", "", "the provider's `URL`, in place of its usual one")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line, with names and limits")
	retry.register(cmd)
	return cmd
}

func printModels(w io.Writer, models []skyl.ModelInfo, asJSON bool) (err error) {
	type line struct {
		ID              string          `json:"id"`
		DisplayName     string          `json:"display_name,omitempty"`
		MaxInputTokens  int             `json:"max_input_tokens,omitempty"`
		MaxOutputTokens int             `json:"max_output_tokens,omitempty"`
		Raw             json.RawMessage `json:"raw,omitempty"`
	}
	for _, model := range models {
		if asJSON {
			err = printJSON(w, line(model))
		} else {
			_, err = fmt.Fprintln(w, oneLine(model.ID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
