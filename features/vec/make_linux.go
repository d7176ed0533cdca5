package vec

import "golang.org/x/sys/unix"

// preferHugePages marks all the huge pages that the memory touches. It is only a hint.
func preferHugePages(start uintptr, size int) {
	first, end := start&^(hugePage-1), (start+uintptr(size)+hugePage-1)&^(hugePage-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE)
}
