package journal

import (
	"iter"
	"slices"
)

// rewrapped returns the smallest numbers of lines of a and of b that spell the same when joined, or zeros.
// cut is strings.CutPrefix or, for lines in reverse order, strings.CutSuffix.
func rewrapped(a, b iter.Seq[string], cut func(s, part string) (string, bool)) (linesOfA, linesOfB int) {
	nextA, stopA := iter.Pull(a)
	defer stopA()
	nextB, stopB := iter.Pull(b)
	defer stopB()
	var restA, restB string
	for ok := true; ; {
		if restA == "" {
			restA, ok = nextA()
			linesOfA++
		}
		if restB == "" && ok {
			restB, ok = nextB()
			linesOfB++
		}
		switch {
		case !ok:
		case len(restA) >= len(restB):
			restA, ok = cut(restA, restB)
			restB = ""
		default:
			restB, ok = cut(restB, restA)
			restA = ""
		}
		if !ok {
			return 0, 0
		}
		if restA == "" && restB == "" {
			return linesOfA, linesOfB
		}
	}
}

func backward(lines []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range slices.Backward(lines) {
			if !yield(line) {
				return
			}
		}
	}
}

// pairLines guesses which lines of b each line of a became. Similar lines are paired first, and the
// lines between those by position. Each segment has at most one line of a.
func pairLines(a, b []string) (segments []segment) {
	var done segment
	for _, pair := range append(similarPairs(a, b), segment{from: span{len(a), len(a)}, to: span{len(b), len(b)}}) {
		next := done.to.End
		for i := done.from.End; i < pair.from.Start; i++ {
			end := min(next+1, pair.to.Start)
			if i == pair.from.Start-1 {
				end = pair.to.Start
			}
			segments, next = append(segments, segment{from: span{i, i + 1}, to: span{next, end}}), end
		}
		if next < pair.to.Start {
			segments = append(segments, segment{from: span{pair.from.Start, pair.from.Start}, to: span{next, pair.to.Start}})
		}
		if !pair.isInsertion() {
			segments = append(segments, pair)
		}
		done = pair
	}
	return segments
}

// maxComparisons bounds the time and memory of similarPairs.
const maxComparisons = 1 << 18

// similarPairs returns the pairs of similar lines, in order, that have the greatest total similarity.
func similarPairs(a, b []string) (pairs []segment) {
	if len(a) == len(b) || len(a)*len(b) > maxComparisons {
		return nil
	}
	// best[i][j] is the greatest total for a[i:] and b[j:].
	best := make([][]float32, len(a)+1)
	for i := range slices.Backward(best) {
		best[i] = make([]float32, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+similarity(a[i], b[j]))
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch score := similarity(a[i], b[j]); {
		case score > 0 && best[i][j] == best[i+1][j+1]+score:
			pairs = append(pairs, segment{from: span{i, i + 1}, to: span{j, j + 1}})
			i, j = i+1, j+1
		case best[i][j] == best[i+1][j]:
			i++
		default:
			j++
		}
	}
	return pairs
}

// similarity is the share of two lines that lies in their common start and end, or 0 if that is under half.
func similarity(a, b string) float32 {
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	if share := float32(2*(head+tail)) / float32(len(a)+len(b)); share >= 0.5 {
		return share
	}
	return 0
}
