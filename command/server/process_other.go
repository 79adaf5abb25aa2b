//go:build !unix

package server

func (*report) cpu() {}

func residentBytes() (bytes int64, known bool) { return 0, false }
