package world

import (
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/skyl-go/skyl"
)

const (
	usualPrompt, hugePrompt = 1000, 50_000 // tokens
	answerTokens            = 100
	bytesPerToken           = 4
)

// A call is one of a day's calls. It is the same in every play of its world.
type call struct {
	number  int
	arrival time.Duration
	process int
	tokens  int // of the prompt
	// length scales the time of its answer, at any provider.
	length  float64
	culprit bool
	// restarted says that its stream has broken, in the present play.
	restarted bool
}

// calls draws the day's calls, and the mean of their tokens.
func (w *World) calls() (all []call, meanTokens float64) {
	d := dice{rand.New(rand.NewPCG(w.Seed, 1))}
	for at := time.Duration(0); at < w.Length; at += seconds(d.ExpFloat64() / w.demand()) {
		c := call{
			number: len(all), arrival: at, process: d.IntN(w.Callers.Processes), tokens: int(usualPrompt * d.scale(0.3, 3)),
			length: math.Exp(w.Callers.Spread * d.NormFloat64()), culprit: d.chance(w.Faults.CulpritShare),
		}
		if d.chance(w.Callers.Huge) {
			// A prompt above a minute's quota would be refused for good.
			c.tokens = int(min(hugePrompt*d.between(0.5, 1.5), 30*w.Quota.Rate*usualPrompt))
		}
		all = append(all, c)
		meanTokens += float64(c.tokens + answerTokens)
	}
	return all, meanTokens / float64(len(all))
}

// padding is what every prompt is cut from.
var padding = strings.Repeat("word", 2*hugePrompt)

func (w *World) request(c *call) *skyl.Request {
	req := &skyl.Request{
		Model: "usual", MaxTokens: 10 * answerTokens,
		Messages: []skyl.Message{skyl.UserText(padding[:c.tokens*bytesPerToken])},
	}
	if !c.culprit {
		return req
	}
	switch w.Faults.Culprit {
	case ModelDown, ModelSpent:
		req.Model = "other"
	case TenantRevoked, TenantSpent:
		req.Scope = "other"
	case RequestBad, RequestPoison:
	}
	return req
}
