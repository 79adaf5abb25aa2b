package admin

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics tell about every tenant, so they are for those who may list the tenants.
func (s *Server) metrics() http.HandlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector(s.measureServer),
		collector(s.measureTenants),
		collector(s.measureGrid),
	)
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return func(w http.ResponseWriter, r *http.Request) {
		c, err := s.connect(r)
		if err == nil {
			err = c.permits("TENANT.LIST")
			c.close()
		}
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="Gridis metrics", charset="UTF-8"`)
			http.Error(w, err.Error(), statusFor(err))
			return
		}
		scrape.ServeHTTP(w, r)
	}
}

// A collector reads the engine's own totals at each scrape, so metrics add nothing to a command's path.
type collector func(samples)

// Describe names no metric, which has the registry check them as they come.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

type samples chan<- prometheus.Metric

// metric is a counter or a gauge.
type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("gridis_"+name, help, labels, nil)
}

func counter(name, help string, labels ...string) metric {
	return metric{describe(name, help, labels...), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) metric {
	return metric{describe(name, help, labels...), prometheus.GaugeValue}
}

func (out samples) add(m metric, value int64, labels ...string) {
	out <- prometheus.MustNewConstMetric(m.desc, m.kind, float64(value), labels...)
}

func (out samples) flag(m metric, set bool, labels ...string) {
	var value int64
	if set {
		value = 1
	}
	out.add(m, value, labels...)
}

var (
	buildInfo       = gauge("build_info", "Always 1; the label is the version.", "version")
	ready           = gauge("ready", "Whether /readyz passes.")
	serverMaxMemory = gauge("maxmemory_bytes", "The server's memory limit, or 0.")
	logBytes        = gauge("log_bytes", "The size of the log since the last snapshot.")
	snapshotBytes   = gauge("snapshot_bytes", "The size of the last snapshot.")
	snapshotTime    = gauge("snapshot_timestamp_seconds", "When the last snapshot was taken.")
	snapshotFailed  = gauge("snapshot_failed", "Whether the last attempt at a snapshot failed.")
)

func (s *Server) measureServer(out samples) {
	out.add(buildInfo, 1, s.sessions.Engine.Version)
	out.flag(ready, s.whyUnready() == "")
	out.add(serverMaxMemory, int64(s.sessions.Engine.Settings().DataBytes()))
	if saver := s.sessions.Engine.Saver; saver != nil {
		status := saver.Saves()
		out.add(logBytes, status.LogBytes)
		out.add(snapshotBytes, status.SnapshotBytes)
		out.add(snapshotTime, max(status.SavedAt.Unix(), 0))
		out.flag(snapshotFailed, status.SaveErr != nil)
	}
}
