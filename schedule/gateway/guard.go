package gateway

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/perfkit/perfkit/input"
)

// resolve returns the address for a gateway to listen on. Any but loopback needs a token.
func resolve(address, token string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, input.Errorf("%q is not an address such as 127.0.0.1:8080: %w", address, err)
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, input.Errorf("other machines could reach %s, so it needs a token: set Options.Token", address)
	}
	return resolved, nil
}

// admit refuses a client that may not use the gateway.
//
// Without a token the danger is a web page in the user's browser. It can post to loopback from its own
// origin, which the browser's headers give away, or point its own name at loopback, which the Host does.
func (g *Gateway) admit(r *http.Request) *refusal {
	if g.opts.Token != "" {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		valid := strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(g.opts.Token)) == 1
		if !valid && r.URL.Path != healthPath {
			return refuse(http.StatusUnauthorized, "send the gateway's token in the header Authorization: Bearer TOKEN")
		}
		return nil
	}
	if !isLoopback(r.Host) || !isLoopback(r.RemoteAddr) {
		return refuse(http.StatusForbidden, "without a token the gateway answers only on localhost, 127.0.0.1 or [::1]")
	}
	// The gateway serves no page, so no origin is its own. "none" is an address that the user typed.
	if site := r.Header.Get("Sec-Fetch-Site"); r.Header.Get("Origin") != "" || site != "" && site != "none" {
		return refuse(http.StatusForbidden, "web pages may not use the gateway")
	}
	return nil
}

func isLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}
