package engine

import "time"

const defaultBurst = 500 * time.Millisecond

// Limits is satisfied by pace.Limits, which this package cannot import.
type Limits[L any] interface {
	~struct {
		RequestsPerMinute     int
		TokensPerMinute       int
		InputTokensPerMinute  int
		OutputTokensPerMinute int
		Burst                 time.Duration
		Models                map[string]L
	}
}

type limitFields[L any] struct {
	RequestsPerMinute     int
	TokensPerMinute       int
	InputTokensPerMinute  int
	OutputTokensPerMinute int
	Burst                 time.Duration
	Models                map[string]L
}

// buckets returns a full bucket for each limit that is set.
func (l limitFields[L]) buckets() (given [Dimensions]Bucket) {
	burst := l.Burst
	if burst <= 0 {
		burst = defaultBurst
	}
	for d, perMinute := range [Dimensions]int{l.RequestsPerMinute, l.TokensPerMinute, l.InputTokensPerMinute, l.OutputTokensPerMinute} {
		if perMinute > 0 {
			size := max(1, float64(perMinute)*burst.Minutes())
			given[d] = Bucket{Rate: float64(perMinute) / 60, Size: size, Level: size}
		}
	}
	return given
}
