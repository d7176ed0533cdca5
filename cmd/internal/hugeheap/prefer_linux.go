package hugeheap

import (
	"math/bits"
	"sync"
	"syscall"
	"unsafe"
)

// size is just under 128 MiB, or 8 MiB with 32-bit addresses. A stack's size is a power of two.
const size = 1<<(19+bits.UintSize/8) - 64<<10

// Prefer is a hint for all that the program allocates next, up to size. It takes no memory itself.
//
// Go maps its heap afresh as it grows, so the hint holds only for memory that the heap has had and got back. A
// goroutine's stack comes from the heap, and is the one thing that returns to it without a garbage collection.
func Prefer() {
	var ended sync.WaitGroup
	ended.Go(func() { markStack(nil) })
	ended.Wait()
}

// markStack has a huge frame, for the argument of a call that it never makes and for a copy of that argument.
//
//go:noinline
func markStack(never *[size / 2]byte) {
	const hugePage = 2 << 20
	end := uintptr(unsafe.Pointer(&never))
	start := (end - size) &^ (hugePage - 1)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_HUGEPAGE)
	if never != nil {
		takeValue(*never)
	}
}

//go:noinline
func takeValue([size / 2]byte) {}
