package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// limitMemory makes the collector work harder as an analysis nears its 256 MB, where it would let the heap double.
// What the user's own models take comes on top.
func limitMemory() {
	var now runtime.MemStats
	runtime.ReadMemStats(&now)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(now.HeapAlloc)+190<<20))
}

// The garbage that may gather, in percent of the live heap. A large table is most of the heap, so its share is small.
const tableGarbage, scanGarbage = 5, 100

// collectLate suits the garbage collector to a command that may be over in a moment, and then needs no collection at all.
func collectLate(garbagePercent int) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const firstPercent = 800 // puts the first collection at 32 MB
	debug.SetGCPercent(firstPercent)
	paceCollections(garbagePercent)
}

// paceCollections sets the threshold anew after each collection: a share of the live heap, and a fixed amount more.
func paceCollections(garbagePercent int) {
	const garbageBytes = 8 << 20
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(garbagePercent + int(100*garbageBytes/live[0].Value.Uint64()))
		paceCollections(garbagePercent)
	}, struct{}{})
}
