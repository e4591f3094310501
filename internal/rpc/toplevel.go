package rpc

// maxTopLevelBytes is far more than the id and method of a message take.
const maxTopLevelBytes = 64 << 10

// topLevel is a writer that keeps a JSON object with every array and object inside it emptied. It finds the id of a
// message of any size in constant memory, which a JSON decoder cannot do, as that buffers each string whole.
type topLevel struct {
	kept              []byte
	depth             int
	inString, escaped bool
}

func (t *topLevel) Write(data []byte) (int, error) {
	for _, b := range data {
		depthBefore := t.depth
		switch {
		case t.escaped:
			t.escaped = false
		case b == '"':
			t.inString = !t.inString
		case t.inString:
			t.escaped = b == '\\'
		case b == '[' || b == '{':
			t.depth++
		case b == ']' || b == '}':
			t.depth--
		}
		if min(depthBefore, t.depth) <= 1 && len(t.kept) < maxTopLevelBytes {
			t.kept = append(t.kept, b)
		}
	}
	return len(data), nil
}
