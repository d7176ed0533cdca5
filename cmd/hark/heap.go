package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// limitMemory makes the collector work harder as an analysis nears its 256 MB, where it would let the heap double.
// What the user's own models take comes on top.
func limitMemory() {
	var now runtime.MemStats
	runtime.ReadMemStats(&now)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(now.HeapAlloc)+190<<20))
}

// roomy spares a command the garbage collections and page faults of its first 64 MB, which cost a small table a
// third of its time.
func roomy(cmd *cobra.Command) *cobra.Command {
	const room = 64 << 20
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The ballast counts towards the heap, but is never touched and so takes no memory.
		defer runtime.KeepAlive(make([]byte, room))
		preferHugePages(room)
		return run(cmd, args)
	}
	return cmd
}
