package record

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"agent-ls/internal/shell/inotify"
	"agent-ls/internal/shell/intercept"
)

// IN_MODIFY is asked for only to stand between two closes, which inotify would otherwise merge into one event.
const watchedEvents = unix.IN_CLOSE_WRITE | unix.IN_MOVED_TO | unix.IN_MODIFY

// otherWriters notices when someone else writes a file that the command has touched. inotify does not say who caused
// an event, but each of the command's opens causes one close, and each rename one arrival. Any more are someone else's.
type otherWriters struct {
	events inotify.Watcher
	dirs   map[string]bool
	files  map[string]*watchedFile
}

type watchedFile struct {
	// closes and arrivals count the events that the command's own calls have yet to cause.
	closes, arrivals int
	writtenByOthers  bool
	// written says that the file was written at all, so that a call on it did not simply fail.
	written bool
}

// watch starts to watch a path, or starts again after someone else wrote it.
func (o *otherWriters) watch(abs string) {
	if o.files == nil {
		o.dirs, o.files = map[string]bool{}, map[string]*watchedFile{}
	}
	if o.files[abs] == nil {
		o.files[abs] = &watchedFile{}
	}
	o.files[abs].writtenByOthers = false
	if dir := filepath.Dir(abs); !o.dirs[dir] {
		o.dirs[dir] = o.events.Add(dir, watchedEvents)
	}
}

// watchRenamed follows a folder that is about to be renamed.
func (o *otherWriters) watchRenamed(from, to string) { o.events.AddAs(from, to, watchedEvents) }

// expect notes the events that a call of the command will cause.
func (o *otherWriters) expect(call intercept.Call) {
	switch call.Op {
	case intercept.Write, intercept.Create:
		if file := o.files[call.Path]; file != nil {
			file.closes++
			file.arrivals = 0 // mv copies a file once its rename from another file system has failed.
		}
	case intercept.Exchange:
		o.expectMove(call.Path, call.From)
		o.expectMove(call.From, call.Path)
	case intercept.Move:
		o.expectMove(call.From, call.Path)
	case intercept.MakeFolder:
		delete(o.dirs, call.Path) // The watch of an earlier folder of that name ended with it.
	}
}

func (o *otherWriters) expectMove(from, to string) {
	if o.files[to] == nil {
		return
	}
	o.files[to].arrivals = 1 // An earlier rename whose event has not come must have failed.
	// A file that is open while it moves is closed under its new name.
	_ = filepath.WalkDir(from, func(source string, _ fs.DirEntry, _ error) error {
		moved, destination := o.files[source], o.files[to+source[len(from):]]
		if moved != nil && destination != nil {
			destination.closes += moved.closes
		}
		return nil
	})
}

// catchUp reads the events so far.
func (o *otherWriters) catchUp() {
	o.events.Drain(func(event inotify.Event) {
		file := o.files[filepath.Join(event.Dir, event.Name)]
		if file == nil || event.Mask&unix.IN_MODIFY != 0 {
			return
		}
		file.written = true
		expected := &file.closes
		if event.Mask&unix.IN_MOVED_TO != 0 {
			expected = &file.arrivals
		}
		if *expected > 0 {
			*expected--
		} else {
			file.writtenByOthers = true
		}
	})
}

// wrote reports whether someone else has written a path since the command's last call on it.
func (o *otherWriters) wrote(abs string) bool {
	return o.files[abs] != nil && o.files[abs].writtenByOthers
}

func (o *otherWriters) sawWritten(abs string) bool {
	return o.files[abs] != nil && o.files[abs].written
}

func (o *otherWriters) close() { o.events.Close() }
