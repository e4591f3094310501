package journal

import (
	"time"

	"agent-ls/internal/store"
	"agent-ls/internal/workspace"
)

// marker appends to the log of a loaded turn, and keeps the turn in step with it. A full disk must
// not stop an undo, so most methods only remember their error in err.
type marker struct {
	turn *turn
	// dryRun keeps everything in memory.
	dryRun bool
	log    *store.Log
	data   *dataWriter
	err    error
	// borrowsData says that data belongs to the recorder of a turn that is still running.
	borrowsData bool
}

func (m *marker) mark(as string, ids []string, name string) {
	if len(ids) > 0 {
		m.append(line{Mark: &mark{As: as, IDs: ids, At: time.Now().UTC(), Name: name}})
	}
}

func (m *marker) append(l line) {
	m.turn.add(l)
	if m.log == nil && m.err == nil && !m.dryRun {
		m.log, m.err = store.OpenLog(m.turn.journal.path(m.turn.ref, logSuffix), header)
	}
	if m.log != nil && m.err == nil {
		m.err = m.log.Append(l)
	}
}

// summarize stores the turn's hunks, unless they are stored already. It needs the turn's lock.
func (m *marker) summarize() {
	if m.turn.summary != nil || m.dryRun {
		return
	}
	if m.turn.version < header.Version {
		m.append(line{Format: header.Format, Version: header.Version})
	}
	var changes []netChange
	for _, e := range m.turn.merged {
		if len(e.steps) == 1 && len(e.hunks) == 0 {
			continue
		}
		before, err := m.store(e.before)
		if err != nil {
			m.err = err
			return
		}
		changes = append(changes, netChange{e.steps, before, e.hunks})
	}
	if m.data != nil && m.err == nil {
		m.err = m.data.sync()
	}
	m.append(line{Summary: &summary{changes}})
}

// start records that a plan is about to be applied, and keeps a copy of what it displaces. It needs
// the turn's lock, and fails only if that copy cannot be kept.
func (m *marker) start(p plan) error {
	if m.dryRun {
		return nil
	}
	started := &mark{As: markStarted, IDs: p.ids, At: time.Now().UTC(), Displaced: map[string]storedNode{}}
	for id, node := range p.displaced {
		stored, err := m.storeCurrent(p.path, node)
		if err != nil {
			return err
		}
		started.Displaced[id] = stored
	}
	if m.data != nil && len(p.displaced) > 0 {
		if err := m.data.sync(); err != nil {
			return err
		}
	}
	m.append(line{Mark: started})
	switch {
	case len(p.displaced) == 0:
		return nil
	case m.err != nil:
		return m.err
	}
	return m.log.Sync()
}

// storeCurrent stores a node. If it is a file too large to have been loaded, it is streamed from path.
func (m *marker) storeCurrent(path workspace.Path, node workspace.Node) (storedNode, error) {
	if node.Kind != workspace.File || node.HasContent() {
		return m.store(node)
	}
	if err := m.openData(); err != nil {
		return storedNode{}, err
	}
	file, err := m.turn.journal.ws.Open(path)
	if err != nil {
		return storedNode{}, err
	}
	defer file.Close()
	node, err = m.data.addFile(node, file)
	return referTo(node), err
}

func (m *marker) store(node workspace.Node) (storedNode, error) {
	if !node.Loaded || node.Stored != nil {
		return referTo(node), nil
	}
	if err := m.openData(); err != nil {
		return storedNode{}, err
	}
	return m.data.addNode(node)
}

func (m *marker) openData() (err error) {
	if m.data == nil {
		m.data, err = openDataWriter(m.turn.dataPath())
	}
	return err
}

func (m *marker) close() {
	if m.log != nil {
		_ = m.log.Close()
	}
	if m.data != nil && !m.borrowsData {
		m.data.close()
	}
}

// summarize stores the hunks of a turn whose lock is held. If that fails, they are worked out again when needed.
func (j *Journal) summarize(ref Ref) {
	if t, err := j.load(ref); err == nil {
		marker := &marker{turn: t}
		defer marker.close()
		marker.summarize()
	}
}
