//go:build !(amd64 || arm64) || purego

package cache

import "unsafe"

func prefetch([]Line, int) {}

func prefetchRange(unsafe.Pointer, int) {}
