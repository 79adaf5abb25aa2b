//go:build unix

package server

import (
	"fmt"
	"os"
	"syscall"
)

func (r *report) cpu() {
	if r.Tenant.IsDefault() {
		r.cpuOf(syscall.RUSAGE_SELF, "")
		r.cpuOf(syscall.RUSAGE_CHILDREN, "_children")
	}
}

func (r *report) cpuOf(who int, suffix string) {
	var usage syscall.Rusage
	if syscall.Getrusage(who, &usage) == nil {
		r.line("used_cpu_sys"+suffix, fmt.Sprintf("%d.%06d", usage.Stime.Sec, usage.Stime.Usec))
		r.line("used_cpu_user"+suffix, fmt.Sprintf("%d.%06d", usage.Utime.Sec, usage.Utime.Usec))
	}
}

// residentBytes is known only on Linux.
func residentBytes() (bytes int64, known bool) {
	var mapped, resident int64
	pages, _ := os.ReadFile("/proc/self/statm")
	_, err := fmt.Sscan(string(pages), &mapped, &resident)
	return resident * int64(os.Getpagesize()), err == nil
}
