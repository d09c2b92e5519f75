package monitor

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/scoria-sched/scoria/internal/master/series"
)

const scrapeTimeout = 10 * time.Second

// Handler serves Prometheus's formats.
func (m *Monitor) Handler() http.Handler {
	c := collector{m, map[string]*prometheus.Desc{}}
	for _, f := range families {
		labels := f.labels
		if f.kind == histogram {
			labels = nil
		}
		c.descriptions[f.name] = prometheus.NewDesc("scoria_"+f.name, f.help, labels, nil)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collectors.NewGoCollector(), leading(1), c)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// ServeFollower is Handler for a master that does not lead. The cluster's figures are left to the one that
// does, so that none counts twice.
func ServeFollower(w http.ResponseWriter, r *http.Request) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(leading(0))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

func leading(value float64) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "scoria_leading", Help: "Whether this master leads.",
	}, func() float64 { return value })
}

type collector struct {
	*Monitor
	descriptions map[string]*prometheus.Desc
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range c.descriptions {
		out <- d
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	s, err := c.sample(ctx, true)
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.descriptions[slots.name], err)
		return
	}
	for valueType, values := range map[prometheus.ValueType]map[series.Key]float64{
		prometheus.GaugeValue: s.Gauges, prometheus.CounterValue: s.Counters,
	} {
		// Names need not be UTF-8, and two may be the same once they are.
		valid := map[series.Key]float64{}
		for key, value := range values {
			valid[series.Key(strings.ToValidUTF8(string(key), "?"))] += value
		}
		for key, value := range valid {
			if f := familyNamed(families, key.Family()); f.kind != histogram {
				out <- prometheus.MustNewConstMetric(c.descriptions[f.name], valueType, value, key.Labels()...)
			}
		}
	}
	for f, sum := range s.sums {
		count := uint64(0)
		below := map[float64]uint64{}
		for i := range len(f.bounds) + 1 {
			count += uint64(s.Counters[f.bucketKey(i)])
			if i < len(f.bounds) {
				below[f.bounds[i]] = count
			}
		}
		out <- prometheus.MustNewConstHistogram(c.descriptions[f.name], count, sum, below)
	}
}
