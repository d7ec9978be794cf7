package vault

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/gatehouse-desk/gatehouse/internal/clients"
)

// AnyVersion turns check-and-set off for a write. Version 0 means "only if new".
const AnyVersion = -1

// KV is one key-value mount, of either generation. Names are relative to it.
type KV struct {
	client Client
	Mount
}

// KV returns the key-value store at mount.
func (c Client) KV(mount Mount) KV { return KV{client: c, Mount: mount} }

// Version describes one version of a secret. In KV v1 it is the zero value.
type Version struct {
	Number    int               `json:"version"`
	Created   Time              `json:"created_time"`
	Deletion  Time              `json:"deletion_time"` // may be in the future
	Destroyed bool              `json:"destroyed"`
	Custom    map[string]string `json:"custom_metadata"`
}

// Deleted reports whether the version is deleted but can be brought back.
func (v Version) Deleted() bool {
	return !v.Destroyed && !v.Deletion.IsZero() && !v.Deletion.After(time.Now())
}

// Live reports whether the version can be read.
func (v Version) Live() bool { return !v.Destroyed && !v.Deleted() }

// Secret is one version with its content.
type Secret struct {
	Data    Data    `json:"data"` // nil if the version is deleted or destroyed
	Version Version `json:"metadata"`
}

// Route returns the API path of a sub-route for name, which policies refer to.
// KV v1 has no sub-routes.
func (m Mount) Route(sub, name string) string {
	if m.Versioned() {
		return m.Path + sub + "/" + name
	}
	return m.Path + name
}

// List returns the names in a folder, sorted. Those of folders end in a slash.
func (kv KV) List(ctx context.Context, folder string) ([]string, error) {
	return kv.client.list(ctx, kv.Route("metadata", folder))
}

// Read returns a version of a secret, or the latest for 0. A deleted or
// destroyed version is returned without Data; a missing one is [ErrNotFound].
func (kv KV) Read(ctx context.Context, name string, version int) (Secret, error) {
	var secret Secret
	if !kv.Versioned() {
		err := kv.client.get(ctx, kv.Route("data", name), nil, &secret.Data)
		return secret, err
	}
	err := kv.client.get(ctx, kv.Route("data", name), versionQuery(version), &secret)
	if e, ok := errors.AsType[*Error](err); ok && errors.Is(e, ErrNotFound) {
		if json.Unmarshal(e.data, &secret) == nil && secret.Version.Number > 0 {
			return secret, nil
		}
	}
	if err == nil && secret.Data == nil {
		err = clients.ErrBadReply
	}
	return secret, err
}

// Write stores a new version, if the current one is cas; otherwise it returns
// [ErrStale]. KV v1 has no such check, and simply replaces the secret.
func (kv KV) Write(ctx context.Context, name string, data Data, cas int) (Version, error) {
	var written Version
	if !kv.Versioned() {
		return written, kv.client.post(ctx, kv.Route("data", name), data, nil)
	}
	err := kv.client.post(ctx, kv.Route("data", name), writeBody(data, cas), &written)
	return written, err
}

// Patch merges changes into the latest version, where null removes a key.
func (kv KV) Patch(ctx context.Context, name string, changes Data, cas int) (Version, error) {
	var written Version
	err := kv.client.patch(ctx, kv.Route("data", name), writeBody(changes, cas), &written)
	return written, err
}

// Delete marks the latest version as deleted. In KV v1 it erases the secret.
func (kv KV) Delete(ctx context.Context, name string) error {
	return kv.client.delete(ctx, kv.Route("data", name))
}

// Erase removes a secret with all its versions and metadata.
func (kv KV) Erase(ctx context.Context, name string) error {
	return kv.client.delete(ctx, kv.Route("metadata", name))
}

// VersionChange is something done to chosen versions. It names its sub-route.
type VersionChange string

// The changes.
const (
	Delete   VersionChange = "delete"
	Undelete VersionChange = "undelete"
	Destroy  VersionChange = "destroy"
)

// Change deletes, undeletes or destroys versions of a secret.
func (kv KV) Change(ctx context.Context, change VersionChange, name string, versions ...int) error {
	return kv.client.post(ctx, kv.Route(string(change), name), map[string]any{"versions": versions}, nil)
}

// Subkeys returns a version's structure with null for every value, to the
// given depth, or in full for 0.
func (kv KV) Subkeys(ctx context.Context, name string, version, depth int) (Data, error) {
	var reply struct {
		Subkeys Data `json:"subkeys"`
	}
	query := url.Values{"version": {strconv.Itoa(version)}, "depth": {strconv.Itoa(depth)}}
	err := kv.client.get(ctx, kv.Route("subkeys", name), query, &reply)
	return reply.Subkeys, err
}

func versionQuery(version int) url.Values {
	if version <= 0 {
		return nil
	}
	return url.Values{"version": {strconv.Itoa(version)}}
}

func writeBody(data Data, cas int) map[string]any {
	body := map[string]any{"data": data}
	if cas != AnyVersion {
		body["options"] = map[string]int{"cas": cas}
	}
	return body
}
