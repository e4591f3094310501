package search

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Looking for bytes is many times faster than running the pattern, so a search looks first for what
// every match must hold. A shape is such a run of bytes, each known but for some bits. That covers
// plain text, text in any letter case, and roughly classes such as \d. A shape may fit more than the
// pattern does, never less.
type shape []maskedByte

// maskedByte accepts each byte b for which b|mask == value.
type maskedByte struct {
	value, mask byte
	share       float64 // of the bytes in typical text that it accepts
}

const (
	maxShapes      = 24
	maxShapeLength = 32
	// maxClassSize is the most characters that a class may have to be part of a shape.
	maxClassSize = 64

	// Costs for a byte of text, where running the pattern over it costs 1.
	passCost  = 0.025 // of looking for one shape
	probeCost = 12    // of a place where its probes fit
	lineCost  = 80    // of a place where all of it fits
)

// needlesFor returns nothing where it is cheaper to run the pattern over all the text.
func needlesFor(re *syntax.Regexp) (needles []needle) {
	if shapes := analyze(re).required; cost(shapes) < 1 {
		for _, s := range shapes {
			needles = append(needles, newNeedle(s))
		}
	}
	return needles
}

// facts are what is known of the matches of an expression. Either set may be nil, for not known.
type facts struct {
	whole    []shape // each match is one of these
	required []shape // each match holds one of these
}

func analyze(re *syntax.Regexp) facts {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return facts{whole: []shape{{}}}
	case syntax.OpLiteral:
		return sequence(len(re.Rune), func(i int) facts {
			chars := []rune{re.Rune[i]}
			for r := unicode.SimpleFold(chars[0]); re.Flags&syntax.FoldCase != 0 && r != chars[0]; r = unicode.SimpleFold(r) {
				chars = append(chars, r)
			}
			return oneOf(chars)
		})
	case syntax.OpCharClass:
		var chars []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for r := pair[0]; r <= pair[1]; r++ {
				if chars = append(chars, r); len(chars) > maxClassSize {
					return facts{}
				}
			}
		}
		return oneOf(chars)
	case syntax.OpCapture:
		return analyze(re.Sub[0])
	case syntax.OpPlus:
		return facts{required: analyze(re.Sub[0]).required}
	case syntax.OpConcat:
		return sequence(len(re.Sub), func(i int) facts { return analyze(re.Sub[i]) })
	case syntax.OpAlternate:
		all := analyze(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			next := analyze(sub)
			all = facts{union(all.whole, next.whole), union(all.required, next.required)}
		}
		return all
	}
	return facts{}
}

// oneOf gives a shape for each length that the characters have in a file.
func oneOf(chars []rune) (f facts) {
	var byLength [utf8.UTFMax + 1]shape
	add := func(encoded ...byte) {
		s := byLength[len(encoded)]
		for i, b := range encoded {
			if i == len(s) {
				s = append(s, maskedByte{value: b})
			}
			s[i].mask |= s[i].value ^ b
			s[i].value |= b
		}
		byLength[len(encoded)] = s
	}
	for _, r := range chars {
		add(utf8.AppendRune(nil, r)...)
		if b, ok := legacyByte(r); ok {
			add(b)
		}
	}
	for _, s := range byLength {
		for i := range s {
			s[i].share = share(s[i].value, s[i].mask)
		}
		if s != nil {
			f.whole = append(f.whole, s)
		}
	}
	f.required = f.whole
	return f
}

// sequence joins n parts, and finds the cheapest of the runs that they make.
func sequence(n int, part func(int) facts) facts {
	all := facts{whole: []shape{{}}}
	best := math.Inf(1)
	consider := func(shapes []shape) {
		if c := cost(shapes); c < best {
			all.required, best = shapes, c
		}
	}
	// A run grows until it is too large; a single run also ends where it would branch.
	var run, single []shape
	for i := range n {
		if i > 4*maxShapeLength && best < 2*passCost {
			return facts{required: all.required}
		}
		next := part(i)
		all.whole = product(all.whole, next.whole)
		if run = product(run, next.whole); run == nil {
			run = next.whole
		}
		if single = product(single, next.whole); len(single) != 1 {
			if single = next.whole; len(single) != 1 {
				single = nil
			}
		}
		consider(next.required)
		consider(run)
		consider(single)
	}
	return all
}

func product(heads, tails []shape) (shapes []shape) {
	if len(heads)*len(tails) > maxShapes {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			if len(head)+len(tail) > maxShapeLength {
				return nil
			}
			shapes = append(shapes, append(slices.Clip(head), tail...))
		}
	}
	return shapes
}

func union(a, b []shape) []shape {
	if a == nil || b == nil || len(a)+len(b) > maxShapes {
		return nil
	}
	return slices.Concat(a, b)
}

func cost(shapes []shape) (total float64) {
	if shapes == nil {
		return math.Inf(1)
	}
	for _, s := range shapes {
		probed, whole := 1.0, 1.0
		rarest := [probes]float64{1, 1, 1}
		for _, b := range s {
			// The bytes of a word are far from independent, hence the factor.
			chance := min(2*b.share, 1)
			whole *= chance
			for i := range rarest {
				rarest[i], chance = min(rarest[i], chance), max(rarest[i], chance)
			}
		}
		for _, chance := range rarest {
			probed *= chance
		}
		total += passCost + probed*probeCost + whole*lineCost
	}
	return total
}

// share estimates how much of source code is bytes that a mask accepts.
func share(value, mask byte) (total float64) {
	const commonestFirst = " et\t0rnas,io\nc)(ldxupf.m1/g\"=2h:_bv{}AS6y4TR3E8CI5PMwDOLNk9VF7B-*[]U"
	for cleared := mask; ; cleared = (cleared - 1) & mask {
		if rank := strings.IndexByte(commonestFirst, value&^cleared); rank >= 0 {
			total += 0.33 / float64(rank+3)
		} else {
			total += 0.001
		}
		if cleared == 0 {
			return total
		}
	}
}
