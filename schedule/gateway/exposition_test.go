package gateway

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func TestAHistogramIsWrittenAsByPrometheussClient(t *testing.T) {
	t.Parallel()
	const name = "a \"b\"\\\nµ} 1"
	ours, theirs := newHistogram(0.000125, 40), prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "perfkit_x", Help: "Some help.", ConstLabels: prometheus.Labels{"function": name},
		Buckets: prometheus.ExponentialBuckets(0.000125, 2, 40),
	})
	for _, value := range []float64{0, 0.000125, 0.00013, 0.001, 1, 3e6, 1e15} {
		ours.observe(value)
		theirs.Observe(value)
	}
	var e exposition
	e.begin("x", "histogram", "Some help.")
	e.histogram(ours, label("function", name))
	registry, page := prometheus.NewRegistry(), httptest.NewRecorder()
	registry.MustRegister(theirs)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if e.String() != page.Body.String() {
		t.Errorf("got\n%s\nwant\n%s", &e, page.Body)
	}
}
