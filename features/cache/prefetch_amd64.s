//go:build !purego

#include "textflag.h"

// func prefetch(addresses []Line, offset int)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ addresses_base+0(FP), AX
	MOVQ addresses_len+8(FP), CX
	MOVQ offset+24(FP), BX
	JMP  test

next:
	MOVQ       (AX), DX
	PREFETCHT0 (DX)
	PREFETCHT0 (DX)(BX*1)
	ADDQ       $8, AX

test:
	DECQ CX
	JGE  next
	RET

// func prefetchRange(start unsafe.Pointer, bytes int)
TEXT ·prefetchRange(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ bytes+8(FP), CX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	SUBQ       $64, CX
	JG         next
	RET
