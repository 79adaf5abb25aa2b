//go:build unix

package server

import (
	"fmt"
	"os"
	"syscall"
)

func (r *report) cpu() {
	var usage syscall.Rusage
	if r.Tenant.IsDefault() && syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		r.line("used_cpu_sys", fmt.Sprintf("%d.%06d", usage.Stime.Sec, usage.Stime.Usec))
		r.line("used_cpu_user", fmt.Sprintf("%d.%06d", usage.Utime.Sec, usage.Utime.Usec))
	}
}

// residentBytes is known only on Linux.
func residentBytes() (bytes int64, known bool) {
	var mapped, resident int64
	pages, _ := os.ReadFile("/proc/self/statm")
	_, err := fmt.Sscan(string(pages), &mapped, &resident)
	return resident * int64(os.Getpagesize()), err == nil
}
