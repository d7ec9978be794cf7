package pwnedrange

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gatehouse-desk/gatehouse/internal/clients"
)

const (
	timeout  = 10 * time.Second
	maxReply = 2 << 20 // 25 times today's replies
)

// Client calls one range service.
type Client struct{ http clients.Client }

// New returns a client for the service at baseURL.
func New(baseURL string, transport http.RoundTripper) *Client {
	return &Client{http: clients.Client{BaseURL: baseURL, Transport: transport}}
}

// Match is one known hash.
type Match struct {
	Suffix string // upper case
	Count  uint64 // never 0
}

// Range is every known hash with one prefix.
type Range []Match

// Count returns how often the hash with this suffix was seen, or 0.
func (r Range) Count(suffix string) uint64 {
	for _, match := range r {
		if match.Suffix == suffix {
			return match.Count
		}
	}
	return 0
}

// Padded returns the range in its wire form, with fresh padding.
func (r Range) Padded(mode Mode) []byte {
	reply := make([]byte, 0, (max(len(r), 800)+200)*(mode.SuffixDigits()+6))
	for i, match := range r {
		if i > 0 {
			reply = append(reply, "\r\n"...)
		}
		reply = strconv.AppendUint(append(append(reply, match.Suffix...), ':'), match.Count, 10)
	}
	return Pad(reply, len(r), mode)
}

// Range asks for a prefix with padding, and returns the reply without it.
// A reply with any line out of form, or with no lines, is [clients.ErrBadReply]:
// it must not pass for "not found".
func (c *Client) Range(ctx context.Context, prefix Prefix, mode Mode) (Range, error) {
	req := clients.Request{
		Method: http.MethodGet, Path: clients.Path("range", prefix.String()),
		Header: http.Header{"Add-Padding": {"true"}}, Timeout: timeout, MaxReply: maxReply,
	}
	if mode == NTLM {
		req.Query = url.Values{"mode": {string(NTLM)}}
	}
	reply, err := c.http.Do(ctx, req)
	if err != nil {
		return nil, err
	}
	return parse(string(reply.Body), mode)
}

func parse(reply string, mode Mode) (Range, error) {
	if reply == "" {
		return nil, clients.ErrBadReply
	}
	var matches Range
	for line := range strings.Lines(strings.ToUpper(reply)) {
		suffix, digits, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), ":")
		count, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || len(suffix) != mode.SuffixDigits() || strings.Trim(suffix, "0123456789ABCDEF") != "" {
			return nil, clients.ErrBadReply
		}
		if count > 0 {
			matches = append(matches, Match{Suffix: suffix, Count: count})
		}
	}
	return matches, nil
}
