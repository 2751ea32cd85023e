package pubgrub

import "math/bits"

// A set holds small numbers. Sets that meet in an operation have one length.
type set []uint64

func newSet(size int) set { return make(set, (size+63)/64) }

func (s set) add(n int)      { s[n/64] |= 1 << (n % 64) }
func (s set) remove(n int)   { s[n/64] &^= 1 << (n % 64) }
func (s set) has(n int) bool { return s[n/64]&(1<<(n%64)) != 0 }

// first returns the least member, or -1 for the empty set.
func (s set) first() int {
	for i, word := range s {
		if word != 0 {
			return i*64 + bits.TrailingZeros64(word)
		}
	}
	return -1
}

func (s set) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// folded lays the words over each other. A subset's is within its superset's.
func (s set) folded() (word uint64) {
	for _, next := range s {
		word |= next
	}
	return word
}

func (s set) within(other set) bool {
	for i, word := range s {
		if word&^other[i] != 0 {
			return false
		}
	}
	return true
}

func (s set) meets(other set) bool {
	for i, word := range s {
		if word&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) and(other set) set { return s.combine(other, func(a, b uint64) uint64 { return a & b }) }
func (s set) or(other set) set  { return s.combine(other, func(a, b uint64) uint64 { return a | b }) }
func (s set) minus(other set) set {
	return s.combine(other, func(a, b uint64) uint64 { return a &^ b })
}

func (s set) combine(other set, operation func(a, b uint64) uint64) set {
	result := make(set, len(s))
	for i, word := range s {
		result[i] = operation(word, other[i])
	}
	return result
}
