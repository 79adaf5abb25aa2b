package admin

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets a page use only its own files, and makes the browser refuse to turn any string into markup.
const contentPolicy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps other sites' pages from using the port through a browser that can reach it.
func guard(hosts []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !isOurHost(r.Host, hosts):
			http.Error(w, "This server is not known by that name. Use its IP address, or add the name to admin-hosts.", http.StatusForbidden)
		case !isSameOrigin(r):
			http.Error(w, "Requests from another origin are refused.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOurHost accepts any IP address: only a name can be rebound, so that a foreign page seems to come from here.
func isOurHost(hostAndPort string, hosts []string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	_, err := netip.ParseAddr(host)
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return err == nil || isHost("localhost") || slices.ContainsFunc(hosts, isHost)
}

// isSameOrigin is stricter than http.CrossOriginProtection, which passes every GET. It passes only a followed link.
func isSameOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin == "http://"+r.Host || origin == "https://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "same-origin" || r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}
