package sandbox

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/serve"
)

const (
	modelPrefix   = "sandbox-"
	flakyFailures = 2
)

// modelStep returns what the request's model forces. h.mu is held.
func (h *Handler) modelStep(x *exchange) Step {
	name, ok := strings.CutPrefix(x.Model, modelPrefix)
	if !ok {
		return Step{}
	}
	if code, ok := strings.CutPrefix(name, "status-"); ok {
		if status, err := strconv.Atoi(code); err == nil && status >= 400 && status <= 599 {
			return Status(status)
		}
		return unknownModel(x.Model, "a status is from 400 to 599")
	}
	if span, ok := strings.CutPrefix(name, string(FaultSlowReasoning)+"-"); ok {
		if delay, err := time.ParseDuration(span); err == nil && delay > 0 {
			return Step{Fault: FaultSlowReasoning, Delay: delay}
		}
		return unknownModel(x.Model, "a time has the form 90s")
	}
	if name == "flaky" && h.flaky.fails(x) {
		return Step{Status: http.StatusServiceUnavailable, Message: "sandbox-flaky fails twice before it answers."}
	}
	if slices.Contains(faults, Fault(name)) {
		return Fail(Fault(name))
	}
	return Step{}
}

func unknownModel(model, why string) Step {
	return Step{Status: http.StatusNotFound, Message: fmt.Sprintf("The model %.80q does not exist: %s.", model, why)}
}

// flakyMemory counts the failures of each distinct request, in two generations to bound its size.
type flakyMemory struct {
	seed          maphash.Seed
	recent, older map[uint64]uint8
}

const flakyGeneration = 1 << 16

func (m *flakyMemory) fails(x *exchange) bool {
	if m.recent == nil || len(m.recent) == flakyGeneration {
		m.recent, m.older = map[uint64]uint8{}, m.recent
	}
	key := maphash.Bytes(m.seed, x.Body) ^ maphash.String(m.seed, x.Path)
	failures := max(m.recent[key], m.older[key])
	m.recent[key] = min(failures+1, flakyFailures)
	return failures < flakyFailures
}

// weather returns the failure that an outage or chance brings. h.mu is held.
func (h *Handler) weather(now time.Duration) (Step, bool) {
	for _, o := range h.outages {
		left := o.Start + o.Duration - now
		if now < o.Start || o.Duration > 0 && left <= 0 {
			continue
		}
		step := Step{Status: cmp.Or(o.Status, http.StatusServiceUnavailable), Message: "The sandbox is in an outage."}
		if o.RetryAfter {
			step.RetryAfter = max(left, 0)
		}
		return step, true
	}
	if h.faultRate > 0 && h.random.Float64() < h.faultRate {
		statuses := [...]int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable}
		return Step{Status: statuses[h.random.IntN(len(statuses))], Message: "The sandbox failed at random."}, true
	}
	return Step{}, false
}

// stepError returns the error status that the step sends in place of an answer, or nil.
func (x *exchange) stepError() *serve.Error {
	step := &x.step
	var e *serve.Error
	switch {
	case step.Body != "":
		return nil
	case step.Fault == FaultQuota:
		e = &serve.Error{Status: http.StatusTooManyRequests, Kind: skyl.ErrQuota, Message: "The sandbox's account is out of credit."}
	case step.Fault == FaultContextLength:
		e = &serve.Error{Status: http.StatusBadRequest, Kind: skyl.ErrContextLength, Message: "The input exceeds the context window of this model."}
	case step.Fault == FaultStreamError || step.Fault == FaultEarlyError:
		if x.Stream {
			return nil
		}
		return x.overloaded()
	case step.Status >= http.StatusBadRequest:
		e = &serve.Error{Message: strings.TrimSpace(fmt.Sprintf("The sandbox was asked for a %d %s", step.Status, http.StatusText(step.Status))) + "."}
	default:
		return nil
	}
	e.Status, e.Message, e.RetryAfter = cmp.Or(step.Status, e.Status), cmp.Or(step.Message, e.Message), step.RetryAfter
	return e
}

// overloaded is the error of FaultStreamError and FaultEarlyError, unless the step names a status.
func (x *exchange) overloaded() *serve.Error {
	status := http.StatusServiceUnavailable
	if x.Protocol == Messages {
		status = 529
	}
	return &serve.Error{
		Status: cmp.Or(x.step.Status, status), Message: cmp.Or(x.step.Message, "The sandbox is overloaded."), RetryAfter: x.step.RetryAfter,
	}
}

// models lists every name with a meaning of its own, and two that stand for all the rest.
func models() []skyl.ModelInfo {
	list := []skyl.ModelInfo{}
	add := func(name string) {
		list = append(list, skyl.ModelInfo{ID: modelPrefix + name, DisplayName: "Sandbox " + name})
	}
	for _, name := range [...]string{"echo", "embedding", "flaky", "status-429", "status-500", "status-503"} {
		add(name)
	}
	for _, fault := range faults {
		add(string(fault))
	}
	return list
}
