//go:build !purego

package delimited

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// wideStarts does the part of fieldStarts that can be done in whole steps.
func wideStarts(dst []uint32, text []byte, separator byte) (count, scanned int) {
	if !hasAVX2 {
		return 0, 0
	}
	return startsAVX2(dst, text, separator)
}

//go:noescape
func startsAVX2(dst []uint32, text []byte, separator byte) (count, scanned int)

// wideReturns passes over text in whole steps, for as long as a line feed follows each carriage return.
func wideReturns(text []byte) (scanned int) {
	if !hasAVX2 {
		return 0
	}
	return returnsAVX2(text)
}

//go:noescape
func returnsAVX2(text []byte) (scanned int)

func shortKeys(keys []uint64, text []byte, starts []uint32, width int) (anyLong, varied bool) {
	if !hasAVX2 {
		return shortKeysPlain(keys, text, starts, width)
	}
	_ = text[starts[(len(keys)-1)*width+1]+wordBytes-2] // the assembly checks no bounds, and the starts rise
	return shortKeysBMI2(keys, &text[0], &starts[0], width)
}

//go:noescape
func shortKeysBMI2(keys []uint64, text *byte, starts *uint32, width int) (anyLong, varied bool)
