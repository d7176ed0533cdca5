//go:build !purego

#include "textflag.h"

// func prefetch(addresses []Line, offset int)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVD addresses_base+0(FP), R0
	MOVD addresses_len+8(FP), R1
	MOVD offset+24(FP), R3
	B    test

next:
	MOVD.P 8(R0), R2
	PRFM   (R2), PLDL1KEEP
	ADD    R3, R2
	PRFM   (R2), PLDL1KEEP

test:
	SUBS $1, R1
	BGE  next
	RET

// func prefetchRange(start unsafe.Pointer, bytes int)
TEXT ·prefetchRange(SB), NOSPLIT, $0-16
	MOVD start+0(FP), R0
	MOVD bytes+8(FP), R1

next:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  next
	RET
