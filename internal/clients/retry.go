package clients

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	maxAttempts = 3
	firstWait   = 200 * time.Millisecond
	// maxWait keeps pages responsive. A longer Retry-After goes to the caller,
	// whose job can wait for it.
	maxWait = 3 * time.Second
)

func withRetries[T any](ctx context.Context, req Request, attempt func() (T, error)) (T, error) {
	for tries := 1; ; tries++ {
		result, err := attempt()
		if err == nil || req.Once || tries == maxAttempts || !req.mayRetry(err) {
			return result, err
		}
		wait := max(Backoff(tries, firstWait, maxWait), RetryAfter(err))
		if wait > maxWait {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait):
		}
	}
}

func (r Request) mayRetry(err error) bool {
	if !Temporary(err) {
		return false
	}
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == "LIST"
	return isRead || r.Repeatable || !MayHaveHappened(err)
}

// Backoff returns the wait after the given number of failures: it doubles from
// first up to limit, less a random part of up to half.
func Backoff(failures int, first, limit time.Duration) time.Duration {
	wait := min(first<<min(max(failures-1, 0), 20), limit)
	return wait - rand.N(wait/2+1) //nolint:gosec // Jitter needs no secrecy.
}

// Temporary reports whether the same call may succeed later, unchanged.
func Temporary(err error) bool {
	if _, ok := errors.AsType[*NetworkError](err); ok {
		return true
	}
	status := Status(err)
	return status == http.StatusTooManyRequests || (status >= 500 && status != http.StatusNotImplemented)
}

// MayHaveHappened reports whether a write that failed with err could still
// have taken effect. Look such a write up before repeating it.
func MayHaveHappened(err error) bool {
	if e, ok := errors.AsType[*NetworkError](err); ok {
		return !e.beforeSending()
	}
	return Status(err) >= 500 || errors.Is(err, ErrBadReply)
}
