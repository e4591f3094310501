// Package cache keeps the values that were used most recently.
package cache

import "slices"

// Cache holds a limited number of values. Both Get and Put count as a use of their key.
type Cache struct {
	capacity int
	values   map[string]int
	// keys has the most recently used key last.
	keys []string
}

// New returns a cache for so many values. With a capacity of 0 it keeps nothing.
func New(capacity int) *Cache {
	return &Cache{capacity: capacity, values: map[string]int{}}
}

// Get returns a key's value, and whether the cache has it.
func (c *Cache) Get(key string) (int, bool) {
	value, ok := c.values[key]
	if ok {
		c.Put(key, value)
	}
	return value, ok
}

// Put sets a key's value. If that overfills the cache, the key that was used longest ago is dropped.
func (c *Cache) Put(key string, value int) {
	c.values[key] = value
	c.keys = append(slices.DeleteFunc(c.keys, func(k string) bool { return k == key }), key)
	if len(c.keys) > c.capacity {
		delete(c.values, c.keys[0])
		c.keys = c.keys[1:]
	}
}
