package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/drill"
)

func newDrillCommand() *cobra.Command {
	retry := defaultRetryFlags()
	var svgPath string
	var names []string
	long := "See what retry settings do to a provider. The real client and pacer call the sandbox on a simulated\n" +
		"clock, beside a client with fixed backoff. An answer takes 1 s, a stream about 0.7 s, and a refusal 50 ms.\n\nScenarios:"
	for _, s := range drill.Scenarios() {
		names, long = append(names, s.Name), fmt.Sprintf("%s\n  %-14s %s; %d retries", long, s.Name, s.About, s.Retries)
	}
	cmd := &cobra.Command{
		Use: "drill SCENARIO", Short: "See what retry settings do to a provider", Long: long, ValidArgs: names,
		Args:    cobra.ArbitraryArgs,
		Example: "  skyl drill blip --retry-base 100ms\n  skyl drill quota --svg quota.svg",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, ok := drill.Find(strings.Join(args, " "))
			if !ok {
				return fmt.Errorf("name one scenario: %s, or world SEED", strings.Join(names, ", "))
			}
			if !cmd.Flags().Changed("max-retries") {
				retry.maxRetries = s.Retries
			}
			opts, err := retry.options()
			if err != nil {
				return err
			}
			rows := playDrill(cmd.Context(), s, retry, opts)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			title := fmt.Sprintf("%s: %s; %d retries", s.Name, s.About, retry.maxRetries)
			return showDrill(cmd.OutOrStdout(), title, rows, svgPath)
		},
	}
	retry.register(cmd)
	cmd.Flags().Lookup("max-retries").DefValue = "the scenario's"
	registerSVG(cmd, &svgPath)
	cmd.AddCommand(newWorldCommand())
	return cmd
}

func registerSVG(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "svg", "", "also write the plot to this `FILE`")
}

// showDrill prints the results and their plot. The picture's title is the first line of about.
func showDrill(out io.Writer, about string, rows []drill.Row, svgPath string) error {
	fmt.Fprintf(out, "%s\n\n", about)
	if err := drill.WriteTable(out, rows); err != nil {
		return err
	}
	fmt.Fprint(out, "\n", drill.Plot(rows))
	if svgPath == "" {
		return nil
	}
	title, _, _ := strings.Cut(about, "\n")
	return os.WriteFile(svgPath, []byte(drill.SVG(title, rows)), 0o666)
}

func playDrill(ctx context.Context, s drill.Scenario, retry retryFlags, opts []skyl.Option) (rows []drill.Row) {
	play := func(name string, connect func(drill.Hosts) drill.Caller) {
		clock.Simulate(func() {
			rows = append(rows, drill.Row{Client: name, Result: s.Run(ctx, func(hosts drill.Hosts) []drill.Caller { return []drill.Caller{connect(hosts)} })})
		})
	}
	play("fixed backoff", func(hosts drill.Hosts) drill.Caller {
		return drill.FixedBackoff(hosts, retry.maxRetries, retry.baseDelay, retry.maxDelay)
	})
	client := func(remedy bool) func(drill.Hosts) drill.Caller {
		return func(hosts drill.Hosts) drill.Caller {
			return drill.Client(hosts, slices.Concat(opts, s.Options(hosts, remedy))...)
		}
	}
	play("skyl", client(false))
	if s.Remedy != nil {
		play("skyl with a "+s.RemedyName, client(true))
	}
	return rows
}
