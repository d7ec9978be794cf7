package content

import (
	"encoding/json"
	"slices"
)

// Patch returns the JSON merge patch (RFC 7396) that turns before into after.
// In a patch null means removal, so there is none if a null would have to be set.
func Patch(before, after Data) (patch Data, ok bool) {
	patch = Data{}
	for key := range before {
		if after[key] == nil {
			patch[key] = json.RawMessage("null")
		}
	}
	for key, value := range after {
		if Same(value, before[key]) {
			continue
		}
		if object := asObject(value); object != nil {
			inner, ok := Patch(asObject(before[key]), object)
			if !ok {
				return nil, false
			}
			value = encode(inner, "")
		} else if holdsNull(value) {
			return nil, false
		}
		patch[key] = value
	}
	return patch, true
}

// asObject returns nil for a value that is not an object.
func asObject(value json.RawMessage) (object Data) {
	_ = json.Unmarshal(value, &object)
	return object
}

// holdsNull looks into lists too, where some services drop a null from a patch.
func holdsNull(value json.RawMessage) bool {
	var parts []json.RawMessage
	if json.Unmarshal(value, &parts) == nil && parts == nil {
		return true
	}
	for _, part := range asObject(value) {
		parts = append(parts, part)
	}
	return slices.ContainsFunc(parts, holdsNull)
}
