package corpus

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"

	"github.com/gatehouse-desk/gatehouse/internal/clients/pwnedrange"
)

var errUnsorted = errors.New("the hashes are not in order")

// entry is one hash with its count. An NTLM hash leaves the last bytes zero.
type entry struct {
	hash  [20]byte
	count uint64
}

func entryOf(password string, mode pwnedrange.Mode) entry {
	e := entry{count: 1}
	copy(e.hash[:], mode.Sum(password))
	return e
}

func (e *entry) prefix() pwnedrange.Prefix { return pwnedrange.PrefixOf(e.hash[:]) }

func compareEntries(a, b entry) int { return bytes.Compare(a.hash[:], b.hash[:]) }

// writer makes a corpus file from entries that arrive in order.
type writer struct {
	file     *os.File
	records  *bufio.Writer
	info     Info
	minCount uint64

	table   []byte
	offset  uint64
	pending entry // held back, since the next entry may be the same hash
}

func newWriter(file *os.File, info Info, minCount uint64) *writer {
	return &writer{
		file: file, records: bufio.NewWriterSize(io.NewOffsetWriter(file, recordsStart), 1<<20),
		info: info, minCount: max(minCount, 1), table: make([]byte, 0, tableSize), offset: recordsStart,
	}
}

// add takes the next entry, or returns errUnsorted. The counts of a repeated
// hash are added up.
func (w *writer) add(e entry) error {
	switch compareEntries(e, w.pending) {
	case -1:
		return errUnsorted
	case 0:
		w.pending.count += min(e.count, math.MaxUint64-w.pending.count)
		return nil
	}
	err := w.writePending()
	w.pending = e
	return err
}

func (w *writer) writePending() error {
	count := w.pending.count
	if count < w.minCount {
		return nil
	}
	if !w.info.Counted {
		count = 1
	}
	w.fillTable(int(w.pending.prefix()))
	record := appendRecord(w.records.AvailableBuffer(), w.pending.hash[:w.info.Mode.Size()], count)
	w.offset += uint64(len(record))
	w.info.Hashes++
	_, err := w.records.Write(record)
	return err
}

// fillTable starts every prefix up to and including last at the current offset.
func (w *writer) fillTable(last int) {
	for len(w.table) <= 8*last {
		w.table = binary.LittleEndian.AppendUint64(w.table, w.offset)
	}
}

// missingPrefixes adds up the runs of empty prefixes that chance cannot explain.
// Hashes spread evenly, so a run with room for 40 is empty once in e^40 times.
func (w *writer) missingPrefixes() (missing int) {
	const implausible = 40
	run := 0
	for prefix := range pwnedrange.Prefixes + 1 {
		if at := w.table[8*prefix:]; prefix < pwnedrange.Prefixes && bytes.Equal(at[:8], at[8:16]) {
			run++
			continue
		}
		if int64(run)*w.info.Hashes > implausible*pwnedrange.Prefixes {
			missing += run
		}
		run = 0
	}
	return missing
}

// finish completes the file and makes it durable.
func (w *writer) finish() (Info, error) {
	if err := errors.Join(w.writePending(), w.records.Flush()); err != nil {
		return Info{}, err
	}
	w.fillTable(pwnedrange.Prefixes)
	w.info.Missing = w.missingPrefixes()
	header, err := encodeHeader(w.info)
	if err != nil {
		return Info{}, err
	}
	if _, err := w.file.WriteAt(append(header, w.table...), 0); err != nil {
		return Info{}, err
	}
	return w.info, w.file.Sync()
}
