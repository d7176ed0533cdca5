// Package cache hides the wait for memory that is not in the processor's cache: a large table, or rows that another core wrote.
package cache

import "unsafe"

// lineSize is the bytes that a processor loads at once.
const lineSize = 64

// Line is an address to prefetch. Any will do, since a prefetch is only a hint.
type Line uintptr

// LineOf returns where a row begins.
func LineOf[Row any](row *Row) Line { return Line(unsafe.Pointer(row)) }

// Prefetch starts to load one or two lines from each address on, and does not wait for them.
func Prefetch(addresses []Line, lines int) { prefetch(addresses, (lines-1)*lineSize) }

// PrefetchRows is Prefetch for all of a slice.
func PrefetchRows[Row any](rows []Row) {
	if len(rows) > 0 {
		prefetchRange(unsafe.Pointer(&rows[0]), len(rows)*int(unsafe.Sizeof(rows[0])))
	}
}

// Reclaim empties rows that another core has read, to be written again. Clearing them takes all their lines back at
// once, where each later write would wait for its own.
func Reclaim[Row any](rows []Row) []Row {
	clear(rows)
	return rows[:0]
}
