// Package content works on what a secret holds: reading and writing it as
// .env, JSON and YAML, comparing it, and merging edits. Values stay JSON text
// throughout, so nothing is rounded and no type changes.
package content

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gatehouse-desk/gatehouse/internal/clients/vault"
)

// Data is a secret's keys and values.
type Data = vault.Data

// Keys returns the keys in order.
func Keys(data Data) []string { return slices.Sorted(maps.Keys(data)) }

// String returns text as a value.
func String(text string) json.RawMessage { return encode(text, "") }

// Text returns a value as people use it: a string as itself, anything else as
// JSON. A missing value is empty.
func Text(value json.RawMessage) string {
	var text string
	if value == nil || (IsString(value) && json.Unmarshal(value, &text) == nil) {
		return text
	}
	return string(encode(value, "  "))
}

// IsString reports whether a value is a JSON string.
func IsString(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }

// JSON returns data as an indented object.
func JSON(data Data) string {
	if data == nil {
		return "{}"
	}
	return string(encode(data, "  "))
}

func encode(value any, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // Only strings and valid JSON come here.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Same reports whether two values mean the same, however they are spelled. A
// missing value is nil, and differs from null.
func Same(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}

// Equal reports whether two secrets hold the same.
func Equal(a, b Data) bool { return maps.EqualFunc(a, b, Same) }

// canonical spells a value with sorted keys, and each number in one form.
func canonical(value json.RawMessage) []byte {
	if value == nil {
		return nil
	}
	return encode(mapNumbers(value, exact), "")
}

// Rounded returns the keys that hold a number which a 64-bit float cannot.
func Rounded(data Data) []string {
	return slices.DeleteFunc(Keys(data), func(key string) bool {
		fits := true
		mapNumbers(data[key], func(n json.Number) json.Number {
			float, err := n.Float64()
			fits = fits && err == nil && exact(json.Number(strconv.FormatFloat(float, 'e', -1, 64))) == exact(n)
			return n
		})
		return fits
	})
}

// mapNumbers decodes a value, passing each number in it through change.
func mapNumbers(value json.RawMessage, change func(json.Number) json.Number) any {
	var walk func(any) any
	walk = func(node any) any {
		switch node := node.(type) {
		case json.Number:
			return change(node)
		case []any:
			for i := range node {
				node[i] = walk(node[i])
			}
		case map[string]any:
			for key := range node {
				node[key] = walk(node[key])
			}
		}
		return node
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // Values are checked when they are read.
	return walk(decoded)
}

// exact writes a number as its significant digits and a power of ten.
func exact(n json.Number) json.Number {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(n)), "e")
	exponent, err := strconv.ParseInt("0"+strings.TrimLeft(power, "+-"), 10, 32)
	if err != nil {
		return n
	}
	if strings.HasPrefix(power, "-") {
		exponent = -exponent
	}
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return json.Number(mantissa[:len(mantissa)-len(unsigned)] + significant + "e" + strconv.FormatInt(exponent, 10))
}
