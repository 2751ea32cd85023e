package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"skillpkg/skill"
)

// Go collects garbage whenever the heap has doubled. That is too often for the
// few megabytes of a usual install, where it takes an eighth of the CPU time,
// and too seldom for a skill of 250 MB, of which it keeps four copies.
const (
	leastGarbage = 32 << 20
	mostGarbage  = 128 << 20
	// smallestHeap is the size below which Go's own rule stops shrinking.
	smallestHeap = 4 << 20
	// leastGrowth, in percent, keeps a vast heap from being collected all the time.
	leastGrowth = 20
)

// growthFor returns by how many percent a heap may grow before it is collected.
func growthFor(live uint64) int {
	live = max(live, smallestHeap)
	garbage := min(max(live, leastGarbage), mostGarbage)
	return max(int(100*garbage/live), leastGrowth)
}

// limitFor returns the soft limit, past which Go collects sooner and returns its free pages.
// A collection costs only as much as the part of the heap that has pointers. So a heap that
// is mostly the files of a large skill gets little room, and any other gets plenty.
func limitFor(live, withPointers uint64) int64 {
	return int64(max(live+4*withPointers, skill.MaxBytes) + leastGarbage)
}

// paceCollector applies [growthFor] and [limitFor] now and after each collection.
func paceCollector() {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	live, withPointers := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	debug.SetGCPercent(growthFor(live))
	debug.SetMemoryLimit(limitFor(live, withPointers))
	// Nothing refers to this object, so the next collection runs its clean-up.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
