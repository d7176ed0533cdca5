package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// preferHugePages marks the heap's next bytes for huge pages, which most distributions give only on request.
func preferHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // only a hint
	runtime.GC()
}
