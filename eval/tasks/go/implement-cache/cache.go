// Package cache keeps the values that were used most recently.
package cache

// Cache holds a limited number of values. Both Get and Put count as a use of their key.
type Cache struct{}

// New returns a cache for so many values. With a capacity of 0 it keeps nothing.
func New(capacity int) *Cache {
	panic("not implemented")
}

// Get returns a key's value, and whether the cache has it.
func (c *Cache) Get(key string) (int, bool) {
	panic("not implemented")
}

// Put sets a key's value. If that overfills the cache, the key that was used longest ago is dropped.
func (c *Cache) Put(key string, value int) {
	panic("not implemented")
}
