package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/drill"
	"github.com/skyl-go/skyl/internal/drill/world"
)

func newWorldCommand() *cobra.Command {
	retry := defaultRetryFlags()
	var svgPath string
	var brownout bool
	cmd := &cobra.Command{
		Use: "world SEED", Short: "Play a generated day with plain retries and with each protection",
		Long: "A seed draws a day at a provider: its quota, its faults, its callers and a fallback. The same calls are\n" +
			"then made with plain retries and with each protection, on a simulated clock.",
		Example: "  skyl drill world 7\n  skyl drill world 7 --svg day.svg",
		RunE: func(cmd *cobra.Command, args []string) error {
			seed, err := parseSeed(args)
			if err != nil {
				return err
			}
			opts, err := retry.options()
			if err != nil {
				return err
			}
			w := world.Draw(seed)
			if brownout {
				w = world.DrawBrownout(seed)
			}
			var rows []drill.Row
			for _, p := range append([]world.Protection{{}}, w.Protections()...) {
				clock.Simulate(func() {
					rows = append(rows, drill.Row{Client: p.String(), Result: &w.Play(cmd.Context(), p, opts...).Result})
				})
				if err := cmd.Context().Err(); err != nil {
					return err
				}
			}
			return showDrill(cmd.OutOrStdout(), w.String(), rows, svgPath)
		},
	}
	retry.register(cmd)
	registerSVG(cmd, &svgPath)
	cmd.Flags().BoolVar(&brownout, "brownout", false, "add stalls, slow spells and cuts, and play hedges, restarts and a pool")
	return cmd
}

func parseSeed(args []string) (uint64, error) {
	if len(args) == 1 {
		if seed, err := strconv.ParseUint(args[0], 10, 64); err == nil {
			return seed, nil
		}
	}
	return 0, fmt.Errorf("give one seed, a whole number from 0 to %d", uint64(math.MaxUint64))
}
