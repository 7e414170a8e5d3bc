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

// accounts returns a full bucket for each limit that is set.
func (l limitFields[L]) accounts() (given Accounts) {
	burst := l.Burst
	if burst <= 0 {
		burst = defaultBurst
	}
	perMinute := [Dimensions]int{l.RequestsPerMinute, l.TokensPerMinute, l.InputTokensPerMinute, l.OutputTokensPerMinute}
	for d, limit := range perMinute {
		if limit > 0 {
			given[d] = Bucket{Rate: float64(limit) / 60, Size: max(1, float64(limit)*burst.Minutes()), Elastic: l.Burst <= 0}
		}
	}
	return given
}
