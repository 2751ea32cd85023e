package patch

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A merge conflicts or not by where exactly each side's changes lie, and many
// differences of two texts are equally short. This file chooses among them as
// git does, so that an update conflicts just where `git merge-file` would.

// A hunk replaces the old lines from start to end with the new lines from
// newStart to newEnd.
type hunk struct {
	start, end       int
	newStart, newEnd int
}

// splitLines keeps each line's end with it.
func splitLines(data []byte) []string { return slices.Collect(strings.Lines(string(data))) }

// A side is one of two texts being compared. Equal lines have equal ids.
type side struct {
	ids     []int
	changed []bool
}

func diffLines(old, next []string) []hunk {
	ids := map[string]int{}
	a, b := newSide(old, ids), newSide(next, ids)

	head, tail := commonEnds(a.ids, b.ids)
	search := newSearch(a.candidates(b, head, tail), b.candidates(a, head, tail))
	search.compare(box{0, len(search.a.ids), 0, len(search.b.ids)})
	a.slide(b)
	b.slide(a)

	var hunks []hunk
	for i, j := 0, 0; i < len(a.ids) || j < len(b.ids); {
		h := hunk{i, a.endOfRun(i), j, b.endOfRun(j)}
		if h.end > h.start || h.newEnd > h.newStart {
			hunks = append(hunks, h)
		}
		i, j = h.end+1, h.newEnd+1
	}
	return hunks
}

func newSide(lines []string, ids map[string]int) *side {
	s := &side{ids: make([]int, len(lines)), changed: make([]bool, len(lines))}
	for i, line := range lines {
		if _, known := ids[line]; !known {
			ids[line] = len(ids)
		}
		s.ids[i] = ids[line]
	}
	return s
}

// commonEnds counts the equal lines at the start, and then at the end.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// roughRoot returns a power of two near the square root of n.
func roughRoot(n int) int { return 1 << ((bits.Len(uint(n)) + 1) / 2) }

// A selection is the lines of a side that the search may pair up.
type selection struct {
	of    *side
	ids   []int
	lines []int
}

// A rarity says how often the other side has a line.
type rarity int

const (
	absent rarity = iota
	rare
	frequent
)

// These limits are git's.
const (
	alwaysFrequent = 1024
	neighbourhood  = 100
	minSearchCost  = 256
)

// candidates marks as changed the lines that are not worth pairing, and returns
// the rest. Those are the lines that the other side lacks, and frequent ones
// amid them, such as the blank lines of a rewritten section.
func (s *side) candidates(other *side, head, tail int) selection {
	counts := map[int]int{}
	for _, id := range other.ids {
		counts[id]++
	}
	often := min(roughRoot(len(s.ids)), alwaysFrequent)
	middle := s.ids[head : len(s.ids)-tail]
	rarities := make([]rarity, len(middle))
	for i, id := range middle {
		switch {
		case counts[id] >= often:
			rarities[i] = frequent
		case counts[id] > 0:
			rarities[i] = rare
		}
	}
	chosen := selection{of: s}
	for i, id := range middle {
		if rarities[i] == absent || rarities[i] == frequent && amidAbsent(rarities, i) {
			s.changed[head+i] = true
			continue
		}
		chosen.ids = append(chosen.ids, id)
		chosen.lines = append(chosen.lines, head+i)
	}
	return chosen
}

// amidAbsent looks both ways as far as a rare line, and reports whether absent
// lines lie on each side and outnumber frequent ones three to one.
func amidAbsent(rarities []rarity, at int) bool {
	absentLines, frequentLines := 0, 0
	for _, step := range []int{-1, 1} {
		absentBefore := absentLines
		frequentLines++
		for distance := 1; distance <= neighbourhood; distance++ {
			i := at + step*distance
			if i < 0 || i >= len(rarities) || rarities[i] == rare {
				break
			}
			if rarities[i] == absent {
				absentLines++
			} else {
				frequentLines++
			}
		}
		if absentLines == absentBefore {
			return false
		}
	}
	return absentLines > 3*frequentLines
}

// A search is Myers's algorithm in linear space ("An O(ND) Difference Algorithm
// and Its Variations", section 4b). The point (x, y) lies on the diagonal x-y.
type search struct {
	a, b              selection
	forward, backward front
	// maxCost is where the search settles for a longer difference, so that two
	// large and unlike texts do not take quadratic time.
	maxCost int
}

// A front holds the furthest x reached on every other diagonal from low to high.
type front struct {
	reach     []int
	offset    int
	low, high int
	// unreached loses every comparison with a real x.
	unreached int
}

// A box is a part of the comparison: a[left:right] against b[top:bottom].
type box struct{ left, right, top, bottom int }

func newSearch(a, b selection) *search {
	diagonals := len(a.ids) + len(b.ids) + 3
	offset := len(b.ids) + 1
	return &search{
		a: a, b: b,
		forward:  front{reach: make([]int, diagonals), offset: offset, unreached: -1},
		backward: front{reach: make([]int, diagonals), offset: offset, unreached: math.MaxInt},
		maxCost:  max(roughRoot(diagonals), minSearchCost),
	}
}

func (f *front) at(diagonal int) int { return f.reach[diagonal+f.offset] }

func (f *front) set(diagonal, x int) { f.reach[diagonal+f.offset] = x }

func (f *front) covers(diagonal int) bool { return f.low <= diagonal && diagonal <= f.high }

func (f *front) begin(x, y int) {
	f.low, f.high = x-y, x-y
	f.set(x-y, x)
}

// widen moves to the diagonals that one more edit reaches, within the box.
func (f *front) widen(in box) {
	if f.low > in.left-in.bottom {
		f.low--
		f.set(f.low-1, f.unreached)
	} else {
		f.low++
	}
	if f.high < in.right-in.top {
		f.high++
		f.set(f.high+1, f.unreached)
	} else {
		f.high--
	}
}

// compare marks the lines in the box that have no partner.
func (s *search) compare(in box) {
	head, tail := commonEnds(s.a.ids[in.left:in.right], s.b.ids[in.top:in.bottom])
	in = box{in.left + head, in.right - tail, in.top + head, in.bottom - tail}
	if in.left == in.right || in.top == in.bottom {
		s.a.mark(in.left, in.right)
		s.b.mark(in.top, in.bottom)
		return
	}
	x, y := s.middle(in)
	s.compare(box{in.left, x, in.top, y})
	s.compare(box{x, in.right, y, in.bottom})
}

func (s selection) mark(start, end int) {
	for _, line := range s.lines[start:end] {
		s.of.changed[line] = true
	}
}

// middle returns a point on a shortest path through the box.
func (s *search) middle(in box) (x, y int) {
	forward, backward := &s.forward, &s.backward
	forward.begin(in.left, in.top)
	backward.begin(in.right, in.bottom)
	oddLength := (forward.low-backward.low)%2 != 0
	for range s.maxCost {
		forward.widen(in)
		for d := forward.high; d >= forward.low; d -= 2 {
			x = max(forward.at(d-1)+1, forward.at(d+1))
			for x < in.right && x-d < in.bottom && s.a.ids[x] == s.b.ids[x-d] {
				x++
			}
			forward.set(d, x)
			if oddLength && backward.covers(d) && backward.at(d) <= x {
				return x, x - d
			}
		}
		backward.widen(in)
		for d := backward.high; d >= backward.low; d -= 2 {
			x = min(backward.at(d-1), backward.at(d+1)-1)
			for x > in.left && x-d > in.top && s.a.ids[x-1] == s.b.ids[x-d-1] {
				x--
			}
			backward.set(d, x)
			if !oddLength && forward.covers(d) && x <= forward.at(d) {
				return x, x - d
			}
		}
	}
	return s.furthest(in)
}

// furthest returns the point that either front has carried furthest from its corner.
func (s *search) furthest(in box) (x, y int) {
	best := -1
	for d := s.backward.high; d >= s.backward.low; d -= 2 {
		reached := max(s.backward.at(d), in.left, in.top+d)
		progress := in.right - reached + in.bottom - (reached - d)
		if progress > best {
			best, x, y = progress, reached, reached-d
		}
	}
	for d := s.forward.high; d >= s.forward.low; d -= 2 {
		reached := min(s.forward.at(d), in.right, in.bottom+d)
		progress := reached - in.left + reached - d - in.top
		if progress > best {
			best, x, y = progress, reached, reached-d
		}
	}
	return x, y
}

// endOfRun returns the first unchanged line from start on.
func (s *side) endOfRun(start int) int {
	for start < len(s.changed) && s.changed[start] {
		start++
	}
	return start
}

// startOfRun returns where the changed lines just before end begin.
func (s *side) startOfRun(end int) int {
	for end > 0 && s.changed[end-1] {
		end--
	}
	return end
}

// A run is the changed lines, perhaps none, between two unchanged ones. Both
// sides have the same number of runs, and the n-th of each lie opposite.
type run struct {
	*side
	start, end int
}

func (r *run) isEmpty() bool { return r.start == r.end }

func (r *run) toNext() {
	r.start = r.end + 1
	r.end = r.endOfRun(r.start)
}

func (r *run) toPrevious() {
	r.end = r.start - 1
	r.start = r.startOfRun(r.end)
}

// slideUp moves the run by one line if the text stays the same, and takes in a
// run that it then touches.
func (r *run) slideUp() bool {
	if r.start == 0 || r.ids[r.start-1] != r.ids[r.end-1] {
		return false
	}
	r.end--
	r.changed[r.start-1], r.changed[r.end] = true, false
	r.start = r.startOfRun(r.start)
	return true
}

func (r *run) slideDown() bool {
	if r.end == len(r.ids) || r.ids[r.start] != r.ids[r.end] {
		return false
	}
	r.changed[r.start], r.changed[r.end] = false, true
	r.start++
	r.end = r.endOfRun(r.end)
	return true
}

// slide gives each run that could lie in several places a settled one.
func (s *side) slide(other *side) {
	own := &run{s, 0, s.endOfRun(0)}
	opposite := &run{other, 0, other.endOfRun(0)}
	for own.start < len(s.ids) {
		if !own.isEmpty() {
			own.settle(opposite)
		}
		own.toNext()
		opposite.toNext()
	}
}

// settle joins the run with all that it can reach. It leaves it at the lowest
// place that is opposite a change, or with no such place at the lowest of all.
func (r *run) settle(opposite *run) {
	passedChange := false
	for size := 0; size != r.end-r.start; {
		size = r.end - r.start
		for r.slideUp() {
			opposite.toPrevious()
		}
		passedChange = !opposite.isEmpty()
		for r.slideDown() {
			opposite.toNext()
			passedChange = passedChange || !opposite.isEmpty()
		}
	}
	for passedChange && opposite.isEmpty() && r.slideUp() {
		opposite.toPrevious()
	}
}
