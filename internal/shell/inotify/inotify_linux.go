// Package inotify reads Linux's file events on demand, in the order in which they happened.
package inotify

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Event is something that happened to an entry of a watched folder.
type Event struct {
	Dir, Name string
	Mask      uint32
}

// Watcher watches folders. Its zero value is ready, and costs nothing until a folder is added.
type Watcher struct {
	fd int
	// names holds, by watch descriptor, the names under which a folder was added. A renamed folder has several.
	names  map[int32][]string
	buffer []byte
}

// Add watches a folder, and reports whether it can: the kernel limits the watches of each user.
func (w *Watcher) Add(dir string, mask uint32) bool { return w.AddAs(dir, dir, mask) }

// AddAs watches a folder that is about to get another name.
func (w *Watcher) AddAs(dir, name string, mask uint32) bool {
	if w.names == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return false
		}
		w.fd, w.names, w.buffer = fd, map[int32][]string{}, make([]byte, 64<<10)
	}
	watch, err := unix.InotifyAddWatch(w.fd, dir, mask|unix.IN_ONLYDIR|unix.IN_EXCL_UNLINK)
	if err == nil && !slices.Contains(w.names[int32(watch)], name) {
		w.names[int32(watch)] = append(w.names[int32(watch)], name)
	}
	return err == nil
}

// Drain passes on the events that have happened so far. It never waits.
func (w *Watcher) Drain(handle func(Event)) {
	for w.names != nil {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return
		}
		for rest := w.buffer[:n]; len(rest) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			name := string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			rest = rest[end:]
			if name != "" {
				handle(Event{Dir: currentName(w.names[watch]), Name: name, Mask: mask})
			}
		}
	}
}

// currentName returns the latest of a folder's names that exists, as a rename may have failed.
func currentName(names []string) string {
	for _, name := range slices.Backward(names[1:]) {
		if _, err := os.Lstat(name); err == nil {
			return name
		}
	}
	return names[0]
}

// Close ends the watches.
func (w *Watcher) Close() {
	if w.names != nil {
		_ = unix.Close(w.fd)
		w.names = nil
	}
}
