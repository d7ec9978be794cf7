package secrets

import (
	"sync"
	"time"
)

const (
	indexLife = 5 * time.Minute
	// maxIndexed bounds the names that are held for all tokens together.
	maxIndexed = 2 * MaxSearched
)

// index is the names that one token could list. It holds no values.
type index struct {
	entries   []entry
	forbidden int
	listed    time.Time
	truncated bool
}

type entry struct{ path, folded string }

// indexKey holds the token, so that no index can answer for another person.
type indexKey struct {
	token             int64
	namespace, mounts string
}

// indexCache keeps indexes in memory for a few minutes. The zero value is ready to use.
type indexCache struct {
	mu      sync.Mutex
	indexes map[indexKey]index
	cleared int
}

func (c *indexCache) get(key indexKey) (index, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.indexes[key]
	return found, ok && time.Since(found.listed) < indexLife
}

func (c *indexCache) generation() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cleared
}

// put keeps an index, unless something has changed since generation was read.
func (c *indexCache) put(key indexKey, built index, generation int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if generation != c.cleared {
		return
	}
	kept, size := map[indexKey]index{key: built}, len(built.entries)
	for other, held := range c.indexes {
		if other != key && time.Since(held.listed) < indexLife && size+len(held.entries) <= maxIndexed {
			kept[other], size = held, size+len(held.entries)
		}
	}
	c.indexes = kept
}

// clear forgets every index, after a change that any of them may have missed.
func (c *indexCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexes = nil
	c.cleared++
}
