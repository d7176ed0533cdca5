//go:build !linux

package hugeheap

// Prefer does nothing but on Linux.
func Prefer() {}
