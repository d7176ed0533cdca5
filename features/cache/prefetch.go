//go:build (amd64 || arm64) && !purego

package cache

import "unsafe"

//go:noescape
func prefetch(addresses []Line, offset int)

//go:noescape
func prefetchRange(start unsafe.Pointer, bytes int)
