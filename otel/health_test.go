package otel_test

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/otel"
)

// gauges returns the value of each, under its name and any reason.
func gauges(t *testing.T, reader *sdkmetric.ManualReader) map[string]float64 {
	t.Helper()
	var all metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &all); err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			for _, point := range m.Data.(metricdata.Gauge[float64]).DataPoints {
				reason, _ := point.Attributes.Value("skyl.target.reason")
				values[m.Name+" "+reason.AsString()] = point.Value
			}
		}
	}
	return values
}

func TestHealthIsExportedUntilItIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		overload := &skyl.Error{Kind: skyl.ErrServer, RetryAfter: time.Minute}
		client := skyl.New(&host{name: "h", faults: slices.Repeat([]error{overload}, 5)}, skyl.WithMaxRetries(0))
		reader := sdkmetric.NewManualReader()
		stop, err := otel.ObserveHealth(client, otel.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
		if err != nil {
			t.Fatal(err)
		}
		for range 5 {
			_, _ = client.Complete(t.Context(), &skyl.Request{Model: "m", Messages: []skyl.Message{skyl.UserText("Hi")}})
		}
		time.Sleep(10 * time.Second)
		want := map[string]float64{
			"skyl.client.target.skipped failing": 1, "skyl.client.target.standing.age ": 10,
			"skyl.client.target.errors ": 1, "skyl.client.target.hold ": 50,
		}
		if got := gauges(t, reader); !maps.Equal(got, want) {
			t.Errorf("the gauges are %v", got)
		}
		if err := stop(); err != nil || len(gauges(t, reader)) > 0 {
			t.Errorf("after %v the gauges are %v", err, gauges(t, reader))
		}
	})
}
