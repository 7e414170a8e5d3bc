package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skyl-go/skyl/sandbox"
)

type brownoutFlags struct {
	p99, stall         time.Duration
	stallRate, cutRate float64
	slowSpells, hangs  []string
}

func (f *brownoutFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.p99, "latency-p99", 0, "vary the latency, so that one answer in 100 takes longer than this")
	flags.Float64Var(&f.stallRate, "stall-rate", 0, "the share of answers, from 0 to 1, that stall")
	flags.DurationVar(&f.stall, "stall", 25*time.Second, "how long an answer takes that stalls")
	flags.Float64Var(&f.cutRate, "cut-rate", 0, "the share of streams, from 0 to 1, that end after some content")
	flags.StringArrayVar(&f.slowSpells, "slow", nil,
		"delay every answer from `START+LENGTH:DELAY`, such as 30s+3m:15s; may repeat")
	flags.StringArrayVar(&f.hangs, "hang", nil, "leave every request from `START+LENGTH` unanswered; may repeat")
}

func (f *brownoutFlags) options(latency time.Duration, seed uint64) ([]sandbox.Option, error) {
	isShare := func(rate float64) bool { return rate >= 0 && rate <= 1 }
	switch {
	case !isShare(f.stallRate) || !isShare(f.cutRate):
		return nil, errors.New("--stall-rate and --cut-rate must be from 0 to 1")
	case f.stall < 0:
		return nil, errors.New("--stall must not be negative")
	case f.p99 != 0 && (latency <= 0 || f.p99 <= latency):
		return nil, errors.New("--latency-p99 needs a --latency, and must be longer than that")
	}
	opts := []sandbox.Option{
		sandbox.WithLatencyTail(f.p99, seed), sandbox.WithStalls(f.stallRate, f.stall, seed), sandbox.WithCuts(f.cutRate, seed),
	}
	for _, text := range f.slowSpells {
		span, delayText, _ := strings.Cut(text, ":")
		spell, ok := parseSpell(span)
		delay, err := time.ParseDuration(delayText)
		if !ok || err != nil || delay <= 0 {
			return nil, fmt.Errorf("--slow is %q: it must be like 30s+3m:15s", text)
		}
		opts = append(opts, sandbox.WithSlowSpell(spell, delay))
	}
	for _, text := range f.hangs {
		spell, ok := parseSpell(text)
		if !ok {
			return nil, fmt.Errorf("--hang is %q: it must be like 30s+10s", text)
		}
		opts = append(opts, sandbox.WithHang(spell))
	}
	return opts, nil
}

// parseSpell reads START+LENGTH.
func parseSpell(text string) (_ sandbox.Spell, ok bool) {
	from, length, _ := strings.Cut(text, "+")
	start, startErr := time.ParseDuration(from)
	duration, durationErr := time.ParseDuration(length)
	return sandbox.Spell{Start: start, Duration: duration}, cmp.Or(startErr, durationErr) == nil && start >= 0 && duration > 0
}
