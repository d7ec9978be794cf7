package clients

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
)

// InProcessURL is the base URL for an [InProcess] transport. The name is
// reserved, so it can never resolve.
const InProcessURL = "http://builtin.invalid"

type inProcessKey struct{}

// InProcess returns a transport that calls handler directly. Replies are
// buffered, so it does not suit endless streams.
func InProcess(handler http.Handler) http.RoundTripper { return inProcess{handler} }

// IsInProcess reports whether a request came through [InProcess], and so from
// this program. Nothing on the network can make it true.
func IsInProcess(r *http.Request) bool { return r.Context().Value(inProcessKey{}) != nil }

type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	// The handler sees the caller's deadline but none of its values, exactly
	// as if the call had crossed a network.
	served := req.Clone(valueless{req.Context()})
	served.RequestURI = req.URL.RequestURI()
	served.RemoteAddr = "in-process"
	if served.Body == nil {
		served.Body = http.NoBody
	}
	defer served.Body.Close()

	reply := &bufferedReply{header: http.Header{}}
	t.handler.ServeHTTP(reply, served)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode:    cmp.Or(reply.status, http.StatusOK),
		Header:        reply.header,
		Body:          io.NopCloser(&reply.body),
		ContentLength: int64(reply.body.Len()),
		Request:       req,
	}, nil
}

type valueless struct{ context.Context } //nolint:containedctx // It is a context.

func (valueless) Value(key any) any {
	if key == (inProcessKey{}) {
		return true
	}
	return nil
}

type bufferedReply struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *bufferedReply) Header() http.Header    { return r.header }
func (r *bufferedReply) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *bufferedReply) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.body.Write(p)
}
