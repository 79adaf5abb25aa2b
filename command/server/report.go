package server

import (
	"fmt"
	"strconv"
	"strings"

	"gridis/command"
	"gridis/replication"
	"gridis/store"
	"gridis/tenant"
)

// report is the text of INFO, as it is written.
type report struct {
	*command.Call
	totals tenant.Totals
	sizes  []store.Size // by database
	text   strings.Builder

	replicas replication.Status
}

func (r *report) line(name, value string) { r.text.WriteString(name + ":" + value + "\r\n") }

func (r *report) number(name string, n int64) { r.line(name, strconv.FormatInt(n, 10)) }

func (r *report) count(name string, n int) { r.number(name, int64(n)) }

func (r *report) flag(name string, set bool) {
	r.line(name, map[bool]string{false: "0", true: "1"}[set])
}

func (r *report) outcome(name string, err error) {
	r.line(name, map[bool]string{false: "ok", true: "err"}[err != nil])
}

func (r *report) size(name string, bytes int64) {
	r.number(name, bytes)
	r.line(name+"_human", humanSize(bytes))
}

func humanSize(bytes int64) string {
	if bytes < 1024 {
		return strconv.FormatInt(bytes, 10) + "B"
	}
	scaled, units := float64(bytes)/1024, "KMGTPE"
	for ; scaled >= 1024; units = units[1:] {
		scaled /= 1024
	}
	return fmt.Sprintf("%.2f%c", scaled, units[0])
}
