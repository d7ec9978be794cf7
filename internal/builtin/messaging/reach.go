package messaging

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/gatehouse-desk/gatehouse/internal/clients"
)

// reach is how far inside the network an address is. No admin typed a
// webhook's target, so it may lie no further in than the caller who set it.
type reach int

// The values are stored.
const (
	internet reach = iota
	privateNetwork
	thisMachine
	thisProcess
	nowhere // link-local, which holds clouds' metadata services, and the like
)

var errOutOfReach = errors.New("the target is further inside the network than the caller who set it")

func reachOf(ip netip.Addr) reach {
	switch ip = ip.Unmap(); {
	case ip.IsLoopback():
		return thisMachine
	case !ip.IsGlobalUnicast():
		return nowhere
	case ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip):
		return privateNetwork
	}
	return internet
}

func reachOfCaller(r *http.Request) reach {
	if clients.IsInProcess(r) {
		return thisProcess
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	proxied := r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded")+r.Header.Get("X-Real-Ip") != ""
	if err != nil || proxied || reachOf(peer.Addr()) == nowhere {
		return internet
	}
	return reachOf(peer.Addr())
}

// transport judges each address as it is dialled, so a name cannot be pointed
// elsewhere after a check.
func (r reach) transport() *http.Transport {
	dialer := net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || reachOf(target.Addr()) > r {
			return errOutOfReach
		}
		return nil
	}}
	return &http.Transport{DialContext: dialer.DialContext, IdleConnTimeout: 30 * time.Second, ForceAttemptHTTP2: true}
}
