//go:build !linux

package vec

func preferHugePages(uintptr, int) {}
