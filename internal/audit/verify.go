package audit

import (
	"context"
	"crypto/hmac"

	"github.com/gatehouse-desk/gatehouse/internal/access"
	"github.com/gatehouse-desk/gatehouse/internal/db/coredb"
	"github.com/gatehouse-desk/gatehouse/internal/fault"
)

// Head is the end of the chain. Entries cut from the end leave a valid chain,
// so they show only against a head that was noted elsewhere.
type Head struct {
	ID  int64
	MAC []byte
}

// Verify walks the whole chain, and names the first entry that was edited or
// removed.
func (l *Log) Verify(ctx context.Context) (Head, error) {
	var head Head
	if _, err := access.Require(ctx, access.ReadAudit); err != nil {
		return head, err
	}
	for {
		rows, err := coredb.New(l.db).AuditEntriesAfter(ctx, head.ID)
		if err != nil || len(rows) == 0 {
			return head, err
		}
		for _, row := range rows {
			if row.ID != head.ID+1 {
				return head, fault.New(fault.Conflict, "Audit entry %d has been removed.", head.ID+1)
			}
			if !hmac.Equal(row.Mac, l.chain(head.MAC, row)) {
				return head, fault.New(fault.Conflict, "Audit entry %d has been changed.", row.ID)
			}
			head = Head{ID: row.ID, MAC: row.Mac}
		}
	}
}
