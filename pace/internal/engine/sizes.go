package engine

import "math"

const (
	// About the last sizeMemory attempts, and as many rejections, count.
	sizeMemory = 200
	// sizeEvidence is by how many standard errors rejected attempts must be larger than the rest.
	sizeEvidence = 3
	// sizeFloor is added to every prompt, for its answer. Short prompts then differ too little to matter.
	sizeFloor = 100
)

// sizes finds out whether a provider that does not say so limits tokens: it then rejects long
// prompts more often than short ones.
type sizes struct {
	sent float64
	mean float64 // tokens of an attempt
	// The sum and the sum of squares of how much larger than the mean the rejected ones were.
	excess, squares float64
	countsTokens    bool
}

// sizeOf leaves out the estimate of the answer, which changes with time and not with the attempt.
func sizeOf(cost Amounts) float64 { return cost[inputTokens] + sizeFloor }

func (s *sizes) add(cost Amounts) {
	s.sent = min(s.sent+1, sizeMemory)
	s.mean += (sizeOf(cost) - s.mean) / s.sent
}

// relative returns the size of an attempt as a multiple of the mean, up to mostTurns.
func (s *sizes) relative(cost Amounts) float64 {
	if s.mean == 0 {
		return 1
	}
	return min(sizeOf(cost)/s.mean, mostTurns)
}

func (s *sizes) rejected(cost Amounts) {
	const keep = 1 - 1.0/sizeMemory
	excess := s.relative(cost) - 1
	s.excess, s.squares = s.excess*keep+excess, s.squares*keep*keep+excess*excess
	// Pacing by tokens makes long prompts fail less, so the finding stands until they fail no more than others.
	needed := sizeEvidence * math.Sqrt(s.squares+1)
	if s.countsTokens {
		needed = 0
	}
	s.countsTokens = s.excess > needed
}
