package search

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Looking for fixed bytes is several times faster than running a regexp. So a search first looks for text that every
// match must contain, and runs the regexp only on the lines that have it. This file works out that text from the
// regexp's syntax tree; needle.go looks for it.

// A shape is a string of bytes in which some bits may have any value. That is enough for plain text, for text in
// any letter case and, roughly, for classes such as \d. A shape may accept more than the regexp does, never less.
type shape []maskedByte

// maskedByte accepts each byte b for which b|mask == value.
type maskedByte struct {
	value, mask byte
	frequency   float64 // the fraction of the bytes in typical source code that it accepts
}

const (
	maxShapes      = 24
	maxShapeLength = 32
	// maxClassSize is the most characters that a class may have to be part of a shape.
	maxClassSize = 64

	// These costs are relative to running the regexp over one byte of text.
	passCost  = 0.025 // looking for one shape, for each byte of text
	probeCost = 12    // comparing a whole shape, at each place where its probes match
	lineCost  = 80    // running the regexp on a line, at each place where a whole shape matches
)

// needlesFor returns needles of which every match contains at least one. It returns none if running the regexp over
// all the text would be cheaper.
func needlesFor(re *syntax.Regexp) (needles []needle) {
	if shapes := analyze(re).required; cost(shapes) < 1 {
		for _, s := range shapes {
			needles = append(needles, newNeedle(s))
		}
	}
	return needles
}

// facts describes the matches of a regexp. A nil list means that nothing is known.
type facts struct {
	whole    []shape // each match is one of these
	required []shape // each match contains one of these
}

func analyze(re *syntax.Regexp) facts {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return facts{whole: []shape{{}}}
	case syntax.OpLiteral:
		foldCase := re.Flags&syntax.FoldCase != 0
		return sequence(len(re.Rune), func(i int) facts {
			chars := []rune{re.Rune[i]}
			for r := unicode.SimpleFold(chars[0]); foldCase && r != chars[0]; r = unicode.SimpleFold(r) {
				chars = append(chars, r)
			}
			return oneOf(chars)
		})
	case syntax.OpCharClass:
		var chars []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for r := pair[0]; r <= pair[1]; r++ {
				if len(chars) == maxClassSize {
					return facts{}
				}
				chars = append(chars, r)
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

// oneOf describes a match of any one of chars, with one shape for each length that their encodings have.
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
			s[i].frequency = frequency(s[i].value, s[i].mask)
		}
		if s != nil {
			f.whole = append(f.whole, s)
		}
	}
	f.required = f.whole
	return f
}

// sequence describes n parts that match one after another. Of all the stretches of neighbouring parts, the one that
// is cheapest to look for becomes the required text.
func sequence(n int, part func(int) facts) facts {
	all := facts{whole: []shape{{}}}
	best := math.Inf(1)
	consider := func(shapes []shape) {
		if c := cost(shapes); c < best {
			all.required, best = shapes, c
		}
	}
	// run holds the shapes of the latest parts joined together, and starts again when it grows too large.
	// single does the same, but also starts again wherever there is more than one shape.
	var run, single []shape
	for i := range n {
		if i > 4*maxShapeLength && best < 2*passCost {
			return facts{required: all.required} // The rest of a long pattern cannot do much better.
		}
		next := part(i)
		all.whole = product(all.whole, next.whole)
		run, single = extend(run, next.whole), extend(single, next.whole)
		if len(single) != 1 {
			single = nil
		}
		consider(next.required)
		consider(run)
		consider(single)
	}
	return all
}

// extend appends tails to a run of shapes, or starts a new run with them if the result would be too large.
func extend(run, tails []shape) []shape {
	if longer := product(run, tails); longer != nil {
		return longer
	}
	return tails
}

// product returns each head followed by each tail, or nil if that makes too many or too long shapes.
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

// cost estimates the work for each byte of text of a search that first looks for these shapes.
func cost(shapes []shape) (total float64) {
	if shapes == nil {
		return math.Inf(1)
	}
	for _, s := range shapes {
		probed, whole := 1.0, 1.0
		rarest := [probes]float64{1, 1, 1}
		for _, b := range s {
			// The factor of 2 allows for the letters of a word tending to occur together.
			chance := min(2*b.frequency, 1)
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

// frequency estimates the fraction of the bytes in source code that a masked byte accepts.
func frequency(value, mask byte) (total float64) {
	const commonestFirst = " et\t0rnas,io\nc)(ldxupf.m1/g\"=2h:_bv{}AS6y4TR3E8CI5PMwDOLNk9VF7B-*[]U"
	// The loop visits every subset of the bits of mask.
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
