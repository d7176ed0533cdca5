package vec

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel cuts 0..n-1 into runs of the given size, calls work on each run from
// all cores, and waits. The cuts do not depend on the number of cores, so work
// that keeps one result per run gives the same answer on any machine.
func Parallel(n, size int, work func(lo, hi int)) {
	var next atomic.Int64
	drain := func() {
		for {
			hi := int(next.Add(int64(size)))
			if hi-size >= n {
				return
			}
			work(hi-size, min(hi, n))
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+size-1)/size) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
