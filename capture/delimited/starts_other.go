//go:build !amd64 || purego

package delimited

func wideStarts([]uint32, []byte, byte) (count, scanned int) { return 0, 0 }

func wideReturns([]byte) (scanned int) { return 0 }

func shortKeys(keys []uint64, text []byte, starts []uint32, width int) (anyLong, varied bool) {
	return shortKeysPlain(keys, text, starts, width)
}
