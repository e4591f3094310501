package search

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa is a deterministic finite automaton that finds where the first match in a line ends, with one table lookup
// for each byte. It builds states from the compiled regexp as the text needs them, and discards them all when they
// use too much memory. Unlike package regexp, it can pause in the middle of a line and resume after the next read.
type dfa struct {
	ctx     context.Context
	program *syntax.Prog

	// table holds the transitions, with a row for each state and a column for each byte. The columns for CR and for
	// non-ASCII bytes stay unknown, because their meaning depends on the bytes that follow.
	table []state
	wide  map[uint64]state // the transitions that table leaves out, by state and character
	// keys describes each state. The first byte is the kind of the previous character, which \b and ^ need: 'a' for
	// a word character, ' ' for any other, 0 at the start of a line. The rest lists the instructions to run next.
	keys   []string
	states map[string]state // by key
	memory int              // roughly the bytes in use

	// These are scratch space for build, kept to reuse their memory.
	visited     []bool
	stack, outs []uint32
	key         []byte
}

// state is the offset of a row in the table, or one of the values below.
type state int32

const (
	matched   state = -1
	unknown   state = 0
	rowSize         = 256
	lineStart state = rowSize

	endOfLine    = -1 // the rune that syntax.EmptyOpContext takes for the start or end of a text
	maxDFAMemory = 8 << 20
)

func newDFA(ctx context.Context, program *syntax.Prog) *dfa {
	d := &dfa{ctx: ctx, program: program, visited: make([]bool, len(program.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table = append(d.table[:0], make([]state, rowSize)...)
	d.keys, d.memory = []string{""}, 0
	d.wide, d.states = map[uint64]state{}, map[string]state{}
	d.intern([]byte{0})
}

// intern returns the state with this key, and adds it if it is new.
func (d *dfa) intern(key []byte) state {
	s, ok := d.states[string(key)]
	if !ok {
		s = state(len(d.table))
		d.table = append(d.table, make([]state, rowSize)...)
		d.keys = append(d.keys, string(key))
		d.states[d.keys[len(d.keys)-1]] = s
		d.memory += 4*rowSize + len(key)
	}
	return s
}

// run reads data from pos until a match ends or it reaches end, and returns the state and the position. It may look a
// few bytes beyond end. If the context is cancelled, the state is meaningless.
func (d *dfa) run(s state, data []byte, pos, end int) (state, int) {
	for {
		s, pos = runKnown(d.table, s, data[:end], pos)
		if pos >= end {
			return s, pos
		}
		r, size := decodeChar(data[pos:])
		if r == '\r' && pos+1 < len(data) && data[pos+1] == '\n' {
			r, size = '\n', 2
		}
		s = d.follow(s, r)
		if s == matched {
			return s, pos
		}
		if d.ctx.Err() != nil {
			return s, end
		}
		pos += size
	}
}

// runKnown follows the transitions that the table already has. It is the hot loop, and is not inlined so that its
// few variables stay in registers.
//
//go:noinline
func runKnown(table []state, s state, data []byte, pos int) (state, int) {
	row := int(s)
	for ; uint(pos) < uint(len(data)); pos++ {
		next := int(table[row+int(data[pos])])
		if next <= int(unknown) {
			break
		}
		row = next
	}
	return state(row), pos
}

// follow returns the state after a character, or matched if a match ends before it.
func (d *dfa) follow(s state, r rune) state {
	if d.memory > maxDFAMemory {
		key := d.keys[s/rowSize]
		d.reset()
		s = d.intern([]byte(key))
	}
	if r < utf8.RuneSelf && r != '\r' {
		if d.table[int(s)+int(r)] == unknown {
			next := d.build(s, r)
			d.table[int(s)+int(r)] = next
		}
		return d.table[int(s)+int(r)]
	}
	edge := uint64(s)<<32 | uint64(r)
	next, ok := d.wide[edge]
	if !ok {
		next = d.build(s, r)
		d.wide[edge] = next
		d.memory += 32
	}
	return next
}

// build computes the state that follows s after the character r.
func (d *dfa) build(s state, r rune) state {
	key := d.keys[s/rowSize]
	before := rune(key[0])
	if before == 0 {
		before = endOfLine
	}
	if r == '\n' {
		r = endOfLine
	}
	// A match can start anywhere, so the program's first instruction always runs too.
	d.stack = append(d.stack[:0], uint32(d.program.Start))
	for rest := key[1:]; rest != ""; rest = rest[4:] {
		d.stack = append(d.stack, binary.LittleEndian.Uint32([]byte(rest[:4])))
	}
	if d.step(r, syntax.EmptyOpContext(before, r)) {
		return matched
	}
	if r == endOfLine {
		return lineStart
	}
	d.key = append(d.key[:0], ' ')
	if syntax.IsWordChar(r) {
		d.key[0] = 'a'
	}
	slices.Sort(d.outs)
	for _, pc := range slices.Compact(d.outs) {
		d.key = binary.LittleEndian.AppendUint32(d.key, pc)
	}
	return d.intern(d.key)
}

// step runs the instructions on the stack until each has consumed r or failed, and collects their successors in outs.
// It reports whether a match ends just before r. holds says which of ^, $ and \b are true here.
func (d *dfa) step(r rune, holds syntax.EmptyOp) bool {
	clear(d.visited)
	d.outs = d.outs[:0]
	for len(d.stack) > 0 {
		pc := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.visited[pc] {
			continue
		}
		d.visited[pc] = true
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				d.outs = append(d.outs, inst.Out)
			}
		}
	}
	return false
}
