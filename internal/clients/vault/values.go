package vault

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Data is a secret's content. Values stay as the JSON text that they came in,
// so no number is rounded and no type changes on our side.
type Data map[string]json.RawMessage

// Time is a moment, which the protocol writes as "" when there is none.
type Time struct{ time.Time }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte(`""`), nil
	}
	return t.Time.MarshalJSON()
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Time) UnmarshalJSON(text []byte) error {
	if string(text) == `""` {
		t.Time = time.Time{}
		return nil
	}
	return t.Time.UnmarshalJSON(text)
}

// Duration is written as "1h0m0s", and read from that, "30d", or seconds.
type Duration time.Duration

var errDuration = errors.New("not a duration such as 90s, 12h or 30d")

// ParseDuration reads a duration in any of the protocol's forms.
func ParseDuration(text string) (Duration, error) {
	if text == "" {
		return 0, nil
	}
	unit := time.Second
	digits, inDays := strings.CutSuffix(text, "d")
	if inDays {
		unit = 24 * time.Hour
	}
	if count, err := strconv.ParseInt(digits, 10, 64); err == nil && count >= 0 && count <= math.MaxInt64/int64(unit) {
		return Duration(time.Duration(count) * unit), nil
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, errDuration
	}
	return Duration(parsed), nil
}

func (d Duration) String() string { return time.Duration(d).String() }

// Short writes the duration as people type it, in its largest whole unit.
func (d Duration) Short() string {
	for i, seconds := range []int64{24 * 3600, 3600, 60} {
		if time.Duration(d)%(time.Duration(seconds)*time.Second) == 0 {
			return strconv.FormatInt(d.Seconds()/seconds, 10) + "dhm"[i:i+1]
		}
	}
	return d.String()
}

// Seconds is the duration in whole seconds.
func (d Duration) Seconds() int64 { return int64(time.Duration(d) / time.Second) }

// MarshalJSON implements [json.Marshaler].
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Duration) UnmarshalJSON(text []byte) (err error) {
	if string(text) != "null" {
		*d, err = ParseDuration(strings.Trim(string(text), `"`))
	}
	return err
}
