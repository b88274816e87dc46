package dashboard

// The server acts with the user's rights and asks for no password, so no other site's page may reach it.

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/dashboard/view"
)

// contentPolicy lets the page load only from this server, be framed by no one, and turn no string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'self'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func (o Options) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		switch host := hostName(r.Host); {
		case !o.answersTo(host):
			http.Error(w, fmt.Sprintf("The dashboard does not answer to the name %q. To allow it, start the dashboard with --allow-host.", host), http.StatusForbidden)
		case o.isFromAnotherSite(r):
			fail(w, &view.Problem{Kind: view.Forbidden, Message: "The dashboard takes no requests from other origins."})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func hostName(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// answersTo refuses a name that someone else could point at this machine, which would make their page the same origin.
// An address cannot be pointed elsewhere.
func (o Options) answersTo(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || !o.isOnLoopback()) {
		return true
	}
	return host == "localhost" || (host != "" && strings.EqualFold(host, o.Address)) || o.allows(host)
}

func (o Options) allows(host string) bool {
	return slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

func (o Options) isOnLoopback() bool {
	address, err := netip.ParseAddr(o.Address)
	return o.Address == "localhost" || (err == nil && address.IsLoopback())
}

// isFromAnotherSite also covers reads, unlike http.CrossOriginProtection. A link from anywhere may open the page.
func (o Options) isFromAnotherSite(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false
	case "", "none":
		origin := r.Header.Get("Origin")
		parsed, err := url.Parse(origin)
		return origin != "" && (err != nil || !strings.EqualFold(parsed.Host, r.Host))
	}
	return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}
