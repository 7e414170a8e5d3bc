package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/gateway/internal/config"
	"github.com/skyl-go/skyl/internal/serve"
)

const (
	maxModelBytes = 256
	// maxClients bounds those kept for aliases with wildcards, whose names callers choose.
	maxClients = 1024
)

// A router finds the targets of a model's name.
type router struct {
	upstreams       map[string]*upstream
	defaultProvider string
	chains          map[config.Pattern]config.Chain
	wildcards       []config.Pattern // the longest first
	options         []skyl.Option

	mu      sync.Mutex
	clients map[string]*skyl.Client
}

// A route is where one call may go, the primary first.
type route struct {
	targets []target
	client  *skyl.Client
}

type target struct {
	*upstream
	model string
}

func (g *Gateway) newRouter(s *settings) (_ *router, err error) {
	retry := g.config.Retry
	r := &router{
		defaultProvider: cmp.Or(s.defaultProvider, g.config.DefaultProvider), chains: g.config.Models, clients: map[string]*skyl.Client{},
		options: []skyl.Option{
			skyl.WithMaxRetries(int(retry.MaxRetries)), skyl.WithRetryDelay(retry.BaseDelay.Std(), retry.MaxDelay.Std()),
			skyl.WithRetryAfterCap(retry.RetryAfterCap.Std()), skyl.WithStreamIdleTimeout(retry.StreamIdleTimeout.Std()),
			skyl.WithRetryBudget(float64(retry.Budget)), skyl.WithHook(noteAttempt), g.telemetry.instrument,
		},
	}
	for alias := range r.chains {
		if alias.Wildcards() > 0 {
			r.wildcards = append(r.wildcards, alias)
		}
	}
	slices.SortFunc(r.wildcards, func(a, b config.Pattern) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	r.upstreams, err = g.openUpstreams(s, r.defaultProvider)
	return r, err
}

// find tries an alias by its exact name, then one with a wildcard, then PROVIDER/MODEL, and then the
// default provider. A wildcard stands in for PROVIDER/MODEL only if it spells out that provider.
func (r *router) find(model string) (route, error) {
	if chain, ok := r.chains[config.Pattern(model)]; ok && !strings.Contains(model, "*") {
		return r.follow(model, chain, ""), nil
	}
	name, rest, _ := strings.Cut(model, "/")
	direct := r.upstreams[name] != nil && rest != ""
	for _, alias := range r.wildcards {
		if wild, ok := alias.Match(model); ok && (!direct || strings.HasPrefix(string(alias), name+"/")) {
			return r.follow(model, r.chains[alias], wild), nil
		}
	}
	if !direct {
		name, rest = r.defaultProvider, model
	}
	if name == "" {
		names := strings.Join(slices.Sorted(maps.Keys(r.upstreams)), ", ")
		return route{}, &serve.Error{Status: http.StatusNotFound, Kind: skyl.ErrNotFound, Param: "model",
			Message: fmt.Sprintf("the model %q is not known: write PROVIDER/MODEL, with one of %s", model, names)}
	}
	return r.through(name, []target{{r.upstreams[name], rest}}), nil
}

func (r *router) follow(alias string, chain config.Chain, wild string) route {
	targets := make([]target, len(chain))
	for i, pattern := range chain {
		name, model, _ := strings.Cut(pattern.Fill(wild), "/")
		targets[i] = target{r.upstreams[name], model}
	}
	if len(targets) == 1 {
		return r.through(targets[0].Name(), targets)
	}
	return r.through("/"+alias, targets) // no provider's name has a slash
}

// through returns the route with the client kept under id, which remembers its retry budget and its
// targets' health.
func (r *router) through(id string, targets []target) route {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients[id] == nil {
		for other := range r.clients { // in no fixed order
			if len(r.clients) < maxClients {
				break
			}
			delete(r.clients, other)
		}
		opts := append(slices.Clip(r.options), skyl.WithPacer(targets[0].pacer), skyl.WithTimeout(targets[0].timeout))
		for _, t := range targets[1:] {
			opts = append(opts, skyl.WithFallback(skyl.Fallback{Provider: t.Provider, Model: t.model, Pacer: t.pacer, Timeout: t.timeout}))
		}
		r.clients[id] = skyl.New(targets[0].Provider, opts...)
	}
	return route{targets, r.clients[id]}
}

// speaker returns the name of the first target that speaks dialect, or nothing.
func (r route) speaker(dialect string) string {
	for _, t := range r.targets {
		if t.speaks(dialect, t.model) {
			return t.Name()
		}
	}
	return ""
}
