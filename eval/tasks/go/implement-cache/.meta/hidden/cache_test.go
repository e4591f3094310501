package cache

import "testing"

func want(t *testing.T, c *Cache, key string, value int, found bool) {
	t.Helper()
	if got, ok := c.Get(key); ok != found || (ok && got != value) {
		t.Errorf("Get(%q) = %d, %v; want %d, %v", key, got, ok, value, found)
	}
}

func TestGetIsAUse(t *testing.T) {
	c := New(2)
	c.Put("a", 1)
	c.Put("b", 2)
	want(t, c, "a", 1, true)
	want(t, c, "missing", 0, false)
	c.Put("c", 3)
	want(t, c, "b", 0, false)
	want(t, c, "a", 1, true)
	want(t, c, "c", 3, true)
}

func TestPutIsAUse(t *testing.T) {
	c := New(2)
	c.Put("a", 1)
	c.Put("b", 2)
	c.Put("a", 0)
	c.Put("c", 3)
	want(t, c, "a", 0, true)
	want(t, c, "b", 0, false)
}

func TestNoCapacity(t *testing.T) {
	c := New(0)
	c.Put("a", 1)
	want(t, c, "a", 0, false)
}
