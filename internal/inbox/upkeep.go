package inbox

import (
	"cmp"
	"context"
	"time"

	api "github.com/gatehouse-desk/gatehouse/internal/clients/conversations"
)

// ExpireEvents forgets the webhook calls from before a time.
func (s *Service) ExpireEvents(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(ch *change) error { return ch.ExpireEvents(ctx, before.UnixMilli()) })
}

// ExpireClosed erases what was said in conversations that have been closed since
// before a time. A vendor keeps its own copy; the built-in service does not.
func (s *Service) ExpireClosed(ctx context.Context, before time.Time) error {
	for {
		due, err := s.reads.ClosedBefore(ctx, before.UnixMilli())
		if err != nil || len(due) == 0 {
			return err
		}
		for _, c := range due {
			if err := s.expire(ctx, c.Connection, c.ID); unlessMissing(err) != nil {
				return err
			}
		}
	}
}

func (s *Service) expire(ctx context.Context, connection string, id int64) error {
	t, err := threadOf(s.reads.Conversation(ctx, id, connection))
	if current, backend := s.deps.Current(); err == nil && current == connection && backend.HostsFiles && t.Status == string(Closed) {
		if err = backend.DeleteMessages(ctx, t.person.RemoteID); api.CodeOf(err) == api.UserNotFound {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return s.edit(ctx, connection, id, func(ch *change, t *thread) error {
		if t.Status != string(Closed) {
			return nil
		}
		t.Status, t.Preview, t.ClearedAt, t.LastAt = string(idle), "", max(t.ClearedAt, t.LastAt), 0
		return cmp.Or(ch.DeleteNotes(ctx, id), s.deps.Jobs.Enqueue(ctx, ch.tx, purgeJob{Conversation: id, Until: ch.now - 1}))
	})
}

// Restored has every waiting reply looked for before it is sent, since it may
// have gone out after the backup was made.
func (s *Service) Restored(ctx context.Context) error {
	return s.write(ctx, func(ch *change) error { return ch.DoubtUnsent(ctx) })
}
