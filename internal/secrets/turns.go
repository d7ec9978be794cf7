package secrets

import (
	"context"
	"sync"
)

// turns lets one change at a time work on a secret. It stands in for the checks
// that the API lacks, on erasing and in KV v1, among Gatehouse's own users. The
// zero value is ready to use.
type turns struct {
	held sync.Map // from Ref to a channel that is closed on release
}

// take runs f once no other call is at work on ref.
func (t *turns) take(ctx context.Context, ref Ref, f func() error) error {
	mine := make(chan struct{})
	for {
		theirs, busy := t.held.LoadOrStore(ref, mine)
		if !busy {
			break
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer close(mine)
	defer t.held.Delete(ref)
	return f()
}

// inTurn is [Service.atSecret] for a change.
func (s *Service) inTurn(ctx context.Context, ref Ref, f func(site) error) error {
	return s.turns.take(ctx, ref, func() error { return s.atSecret(ctx, ref, f) })
}
