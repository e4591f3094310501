package text

import (
	"slices"
	"sort"
)

// This file pairs the equal lines of two texts, a and b, for Diff. The unpaired lines are the changes. It uses Myers's
// algorithm while a budget of steps lasts, and cheaper methods after that, so that no input takes quadratic time.

// Changing any of these constants changes what Diff returns.
const (
	gapCost       = 2 // the cost of adding or removing a line
	cheapSwapCost = 3 // the cost of replacing a line, in the first pass of diffIDs
	fullSwapCost  = 2 * gapCost
	maxSearchCost = 1536 // bounds the memory of one search to about 5 MB
	minSearchCost = 32   // how far a search may still go once the budget is spent

	// The budget of steps is baseSteps, plus stepsPerLine for each line of either text.
	baseSteps    = 16 << 20
	stepsPerLine = 32
)

// item is a line: its id in a lineTable, and its index in its text.
type item struct{ id, index int32 }

func numbered(ids []int32) []item {
	items := make([]item, len(ids))
	for i, id := range ids {
		items[i] = item{id, int32(i)}
	}
	return items
}

// matcher pairs the lines of a with equal lines of b, keeping their order.
type matcher struct {
	partner  []int32       // for each line of a, the index of its partner in b plus one, or 0 if it has none
	steps    int           // what is left of the budget
	distinct int           // the number of line ids
	seen     []occurrences // scratch space for shared, indexed by id; all zero between calls
	fronts   [][]int32     // scratch space for search
}

type occurrences struct{ inA, inB, placeInB int32 }

func newMatcher(aLines, bLines, distinct int) *matcher {
	steps := baseSteps + stepsPerLine*(aLines+bLines)
	return &matcher{partner: make([]int32, aLines), steps: steps, distinct: distinct}
}

func (m *matcher) link(a, b item) { m.partner[a.index] = b.index + 1 }

// hunks returns the runs of lines that have no partner.
func (m *matcher) hunks(bLines int) []hunk {
	var hunks []hunk
	aDone, bDone := 0, 0
	for i, partner := range m.partner {
		if j := int(partner) - 1; j >= 0 {
			if i > aDone || j > bDone {
				hunks = append(hunks, hunk{aDone, i, bDone, j})
			}
			aDone, bDone = i+1, j+1
		}
	}
	if aDone < len(m.partner) || bDone < bLines {
		hunks = append(hunks, hunk{aDone, len(m.partner), bDone, bLines})
	}
	return hunks
}

// matchEnds pairs the lines of the common prefix and suffix, and returns the lines between them.
func (m *matcher) matchEnds(a, b []item) (restA, restB []item) {
	for len(a) > 0 && len(b) > 0 && a[0].id == b[0].id {
		m.link(a[0], b[0])
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].id == b[len(b)-1].id {
		m.link(a[len(a)-1], b[len(b)-1])
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// matchCommon pairs as many lines as possible. If that is too much work, it first pairs the lines that occur once on
// each side, as patience diff does, and then the lines between those.
func (m *matcher) matchCommon(a, b []item) {
	if len(a) == 0 || len(b) == 0 || len(a)+len(b) == 2 && a[0].id != b[0].id {
		return
	}
	a, b, unique := m.shared(a, b)
	if m.matchCheapest(a, b, fullSwapCost) {
		return
	}
	var done point
	for _, anchor := range longestRising(unique) {
		m.matchGreedily(a[done.x:anchor.x], b[done.y:anchor.y])
		m.link(a[anchor.x], b[anchor.y])
		done = point{anchor.x + 1, anchor.y + 1}
	}
	m.matchGreedily(a[done.x:], b[done.y:])
}

// point is an index x in a and an index y in b.
type point struct{ x, y int }

// shared returns a and b without the lines that the other lacks, and the places of the lines that occur once in each.
func (m *matcher) shared(a, b []item) (sharedA, sharedB []item, unique []point) {
	if m.seen == nil {
		m.seen = make([]occurrences, m.distinct)
	}
	for _, line := range a {
		m.seen[line.id].inA++
	}
	for _, line := range b {
		if s := &m.seen[line.id]; s.inA > 0 {
			s.inB, s.placeInB = s.inB+1, int32(len(sharedB))
			sharedB = append(sharedB, line)
		}
	}
	for _, line := range a {
		if s := m.seen[line.id]; s.inB > 0 {
			if s.inA == 1 && s.inB == 1 {
				unique = append(unique, point{len(sharedA), int(s.placeInB)})
			}
			sharedA = append(sharedA, line)
		}
	}
	for _, line := range a {
		m.seen[line.id] = occurrences{}
	}
	return sharedA, sharedB, unique
}

// longestRising returns the longest subsequence in which y rises, by patience sorting.
func longestRising(points []point) []point {
	var tops []int
	previous := make([]int, len(points))
	for i, p := range points {
		pile := sort.Search(len(tops), func(n int) bool { return points[tops[n]].y > p.y })
		if pile > 0 {
			previous[i] = tops[pile-1]
		}
		if pile == len(tops) {
			tops = append(tops, i)
		}
		tops[pile] = i
	}
	rising := make([]point, len(tops))
	for n := range slices.Backward(tops) {
		if n+1 < len(tops) {
			tops[n] = previous[tops[n+1]]
		}
		rising[n] = points[tops[n]]
	}
	return rising
}

// matchCheapest pairs lines so that the cost of the changes is the least possible. It reports false, and pairs
// nothing, if that is too much work.
func (m *matcher) matchCheapest(a, b []item, swapCost int) bool {
	if gapCost*max(len(a)-len(b), len(b)-len(a)) > maxSearchCost {
		return false
	}
	s := search{m, a, b, swapCost}
	end, cost := s.run()
	if end != (point{len(a), len(b)}) {
		return false
	}
	s.linkPath(end, cost)
	return true
}

// matchGreedily pairs lines with a series of limited searches, each starting at the furthest point that the previous
// one reached.
func (m *matcher) matchGreedily(a, b []item) {
	for a, b = m.matchEnds(a, b); len(a) > 0 && len(b) > 0; {
		s := search{m, a, b, fullSwapCost}
		end, cost := s.run()
		s.linkPath(end, cost)
		a, b = a[end.x:], b[end.y:]
	}
}

// search is Myers's algorithm with a cost for replacing. fronts[cost] holds, for
// each diagonal k = x - y, the greatest x that this cost reaches, or -1.
type search struct {
	*matcher
	a, b     []item
	swapCost int
}

// run returns the furthest point that the search reaches, and the cost of getting there. That point is the end of
// both texts unless the search hit a limit.
func (s search) run() (best point, bestCost int) {
	for cost := 0; cost <= maxSearchCost && (s.steps > 0 || cost <= minSearchCost); cost++ {
		reach := cost / gapCost
		if cost == len(s.fronts) {
			s.fronts = append(s.fronts, make([]int32, 2*reach+1))
		}
		front := s.fronts[cost]
		for k := -reach; k <= reach; k++ {
			x, _, _ := s.enter(cost, k)
			if start := x; x >= 0 {
				for x < len(s.a) && x-k < len(s.b) && s.a[x].id == s.b[x-k].id {
					x++
				}
				s.steps -= x - start
				if 2*x-k > best.x+best.y {
					best, bestCost = point{x, x - k}, cost
				}
			}
			front[k+reach] = int32(x)
		}
		s.steps -= len(front)
		if best == (point{len(s.a), len(s.b)}) {
			break
		}
	}
	return best, bestCost
}

// enter returns the greatest x at which a path of this cost arrives on diagonal k, or -1 if none does. It also
// returns the cost and the diagonal of the path before that last change.
func (s *search) enter(cost, k int) (x, fromCost, fromK int) {
	if cost == 0 {
		return 0, -1, 0
	}
	x = -1
	if p := s.reached(cost-s.swapCost, k); p >= 0 && p < len(s.a) && p-k < len(s.b) {
		x, fromCost, fromK = p+1, cost-s.swapCost, k
	}
	if p := s.reached(cost-gapCost, k-1); p >= 0 && p >= x && p < len(s.a) {
		x, fromCost, fromK = p+1, cost-gapCost, k-1
	}
	if p := s.reached(cost-gapCost, k+1); p > x && p-k <= len(s.b) {
		x, fromCost, fromK = p, cost-gapCost, k+1
	}
	return x, fromCost, fromK
}

// reached returns the greatest x that this cost reaches on diagonal k, or -1.
func (m *matcher) reached(cost, k int) int {
	if reach := cost / gapCost; cost >= 0 && -reach <= k && k <= reach {
		return int(m.fronts[cost][k+reach])
	}
	return -1
}

// linkPath follows the path back from end, and pairs the equal lines along it.
func (s search) linkPath(end point, cost int) {
	for k := end.x - end.y; cost >= 0; {
		x, fromCost, fromK := s.enter(cost, k)
		for last := s.reached(cost, k); x < last; x++ {
			s.link(s.a[x], s.b[x-k])
		}
		cost, k = fromCost, fromK
	}
}
