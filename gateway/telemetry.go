package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	promexporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/otel"
)

// telemetry serves metrics to Prometheus, and exports them and traces where OTLP's variables say.
type telemetry struct {
	prometheus       http.Handler
	instrument       skyl.Option
	meters           *sdkmetric.MeterProvider
	tracers          *sdktrace.TracerProvider // nil unless traces are exported
	requests, tokens metric.Int64Counter
	// labels maps a labelSet to its []metric.AddOption. No caller chooses any of their values.
	labels sync.Map
}

type labelSet struct {
	key, route, tokenType string
	status                int
}

// exportsOTLP reports whether the standard variables name a collector for signal, TRACES or METRICS.
func exportsOTLP(signal string) (bool, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if setting("ENDPOINT") == "" || os.Getenv("OTEL_"+signal+"_EXPORTER") == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false, nil
	}
	if protocol := setting("PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return false, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q: the gateway exports only http/protobuf", protocol)
	}
	return true, nil
}

func newTelemetry() (*telemetry, error) {
	ctx, registry := context.Background(), prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, readerErr := promexporter.New(promexporter.WithRegisterer(registry), promexporter.WithoutScopeInfo())
	service, serviceErr := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "skyl")), resource.WithFromEnv(), resource.WithTelemetrySDK())
	withMetrics, metricsErr := exportsOTLP("METRICS")
	withTraces, tracesErr := exportsOTLP("TRACES")
	if err := cmp.Or(readerErr, serviceErr, metricsErr, tracesErr); err != nil {
		return nil, err
	}
	t := &telemetry{prometheus: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
	meterOptions, clientOptions := []sdkmetric.Option{sdkmetric.WithResource(service), sdkmetric.WithReader(reader)}, []otel.Option{}
	if withMetrics {
		exporter, err := otlpmetrichttp.New(ctx)
		if err != nil {
			return nil, err
		}
		meterOptions = append(meterOptions, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	t.meters = sdkmetric.NewMeterProvider(meterOptions...)
	if withTraces {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return t, err
		}
		t.tracers = sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(exporter))
		clientOptions = append(clientOptions, otel.WithTracerProvider(t.tracers))
	}
	t.instrument = otel.Instrument(append(clientOptions, otel.WithMeterProvider(t.meters))...)
	meter := t.meters.Meter("github.com/skyl-go/skyl/gateway")
	var requestsErr, tokensErr error
	t.requests, requestsErr = meter.Int64Counter("skyl.gateway.requests", metric.WithUnit("{request}"), metric.WithDescription("Requests, by client key, route and status."))
	t.tokens, tokensErr = meter.Int64Counter("skyl.gateway.tokens", metric.WithUnit("{token}"), metric.WithDescription("Tokens used, by client key."))
	return t, cmp.Or(requestsErr, tokensErr)
}

// observeHealth lasts until the telemetry is closed.
func (t *telemetry) observeHealth(client *skyl.Client) error {
	_, err := otel.ObserveHealth(client, otel.WithMeterProvider(t.meters))
	return err
}

// continueTrace returns the request's context, within the caller's trace if it names one.
func (t *telemetry) continueTrace(r *http.Request) context.Context {
	if t.tracers == nil {
		return r.Context()
	}
	return propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
}

func (t *telemetry) count(ctx context.Context, key, route string, status int, usage skyl.Usage) {
	t.requests.Add(ctx, 1, t.options(labelSet{key: key, route: route, status: status})...)
	if usage.TotalTokens() > 0 {
		t.tokens.Add(ctx, int64(max(usage.InputTokens, 0)), t.options(labelSet{key: key, tokenType: "input"})...)
		t.tokens.Add(ctx, int64(max(usage.OutputTokens, 0)), t.options(labelSet{key: key, tokenType: "output"})...)
	}
}

func (t *telemetry) options(set labelSet) []metric.AddOption {
	if known, ok := t.labels.Load(set); ok {
		return known.([]metric.AddOption)
	}
	attrs := []attribute.KeyValue{attribute.String("skyl.key", set.key), attribute.String("gen_ai.token.type", set.tokenType)}
	if set.tokenType == "" {
		attrs = append(attrs[:1], attribute.String("http.route", set.route), attribute.Int("http.response.status_code", set.status))
	}
	options := []metric.AddOption{metric.WithAttributeSet(attribute.NewSet(attrs...))}
	t.labels.Store(set, options)
	return options
}

func (t *telemetry) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	var err error
	if t.tracers != nil {
		err = t.tracers.Shutdown(ctx)
	}
	return errors.Join(err, t.meters.Shutdown(ctx))
}
