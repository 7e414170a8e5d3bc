package world

import (
	"fmt"
	"math"
	"time"
)

// tolerance is by how much a protection may fall behind plain retries.
const tolerance = 0.05

// A Score adds up plays of one world with one protection, and with plain retries.
type Score struct {
	Plain, Protected Tally
}

// A Tally is what a [Score] compares.
type Tally struct {
	Answers, Attempts int
	Duration          time.Duration
	// OnTime and OnTimeTokens count the answers that came by the time plain retries had finished,
	// and for a protection 5% later.
	OnTime, OnTimeTokens int
}

// Add counts one pair of plays.
func (s *Score) Add(plain, protected *Day) {
	s.Plain.add(plain, plain.Duration)
	s.Protected.add(protected, time.Duration(float64(plain.Duration)*(1+tolerance)))
}

func (t *Tally) add(day *Day, finish time.Duration) {
	t.Answers += len(day.Answers)
	t.Attempts += len(day.Attempts) - day.Extra
	t.Duration += day.Duration
	for _, a := range day.Answers {
		if a.At <= finish {
			t.OnTime++
			t.OnTimeTokens += a.Tokens
		}
	}
}

func (t *Tally) pace() float64 { return float64(max(t.Answers, 1)) / t.Duration.Seconds() }

// AnswerShare returns the protection's answers as a share of plain retries'.
func (s *Score) AnswerShare() float64 { return share(s.Protected.Answers, s.Plain.Answers) }

// AttemptShare returns its attempts at the primary as a share of theirs.
func (s *Score) AttemptShare() float64 { return share(s.Protected.Attempts, s.Plain.Attempts) }

// PaceShare returns how much of plain retries' work it had done when they had finished. Work is
// answers or tokens, whichever it did more of: plain retries may hurry through a list by losing its long rows.
func (s *Score) PaceShare() float64 {
	answers := share(s.Protected.OnTime, s.Plain.OnTime)
	tokens := share(s.Protected.OnTimeTokens, s.Plain.OnTimeTokens)
	return max(s.Protected.pace()/s.Plain.pace(), answers, tokens)
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// noise is the share by which a count may differ between two plays by chance: its square root.
func noise(count int) float64 { return 1 / math.Sqrt(float64(max(count, 1))) }

// Harm says how the protection did worse than plain retries in w, or nothing.
func (s *Score) Harm(w *World) string {
	least := 1 - tolerance - noise(s.Plain.Answers)
	switch {
	case s.AnswerShare() < least:
		return fmt.Sprintf("%.0f%% of the answers", 100*s.AnswerShare())
	case s.AttemptShare() > 1+tolerance+noise(s.Plain.Attempts):
		return fmt.Sprintf("%.0f%% of the attempts", 100*s.AttemptShare())
	case w.Callers.Workers > 0 && s.PaceShare() < least:
		return fmt.Sprintf("%.0f%% of the work in the same time", 100*s.PaceShare())
	}
	return ""
}
