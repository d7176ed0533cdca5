//go:build !purego

#include "textflag.h"

// MARKS leaves a bit in a register for each separator or line feed among 32 bytes.
#define MARKS(offset, register) \
	VMOVDQU   offset(SI)(DX*1), Y2; \
	VPCMPEQB  Y0, Y2, Y3;           \
	VPCMPEQB  Y1, Y2, Y2;           \
	VPOR      Y2, Y3, Y2;           \
	VPMOVMSKB Y2, register

// START turns the lowest bit of AX into an offset. Past the last bit it writes nonsense, which is not counted.
#define START(place) \
	TZCNTQ AX, BX;          \
	BLSRQ  AX, AX;          \
	LEAL   1(DX)(BX*1), BX; \
	MOVL   BX, (4*place)(R10)

// func startsAVX2(dst []uint32, text []byte, separator byte) (count, scanned int)
// CX is count and DX scanned. R8 and R9 are their limits.
TEXT ·startsAVX2(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), R8
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), R9
	MOVBLZX      separator+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVL         $10, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	SUBQ         $64, R8
	SUBQ         $64, R9
	XORL         CX, CX
	XORL         DX, DX

step:
	CMPQ    CX, R8
	JGE     done
	CMPQ    DX, R9
	JGT     done
	MARKS(0, AX)
	MARKS(32, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	LEAQ    (DI)(CX*4), R10
	POPCNTQ AX, BX
	ADDQ    BX, CX

eight:
	START(0)
	START(1)
	START(2)
	START(3)
	START(4)
	START(5)
	START(6)
	START(7)
	ADDQ  $32, R10
	TESTQ AX, AX
	JNZ   eight
	ADDQ  $64, DX
	JMP   step

done:
	MOVQ CX, count+56(FP)
	MOVQ DX, scanned+64(FP)
	VZEROUPPER
	RET

// func returnsAVX2(text []byte) (scanned int)
TEXT ·returnsAVX2(SB), NOSPLIT, $0-32
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), R9
	MOVL         $13, AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVL         $10, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	SUBQ         $33, R9
	MOVQ         $-32, DX

step:
	ADDQ     $32, DX
	CMPQ     DX, R9
	JGT      done
	VPCMPEQB (SI)(DX*1), Y0, Y2
	VPCMPEQB 1(SI)(DX*1), Y1, Y3
	VPTEST   Y2, Y3              // carries if each return has its line feed
	JCS      step

done:
	MOVQ DX, scanned+24(FP)
	VZEROUPPER
	RET

// func shortKeysBMI2(keys []uint64, text *byte, starts *uint32, width int) (anyLong, varied bool)
// R10 and R11 gather the bits that some and that all keys have, and R12 those of the counts of spare bytes.
TEXT ·shortKeysBMI2(SB), NOSPLIT, $0-50
	MOVQ keys_base+0(FP), DI
	MOVQ keys_len+8(FP), CX
	MOVQ text+24(FP), SI
	MOVQ starts+32(FP), R8
	MOVQ width+40(FP), R9
	LEAQ (DI)(CX*8), DI
	NEGQ CX
	XORL R10, R10
	MOVQ $-1, R11
	XORL R12, R12
	XORL R13, R13

field:
	MOVL    (R8), AX
	LEAL    9(AX), BX
	SUBL    4(R8), BX
	MOVQ    (SI)(AX*1), AX
	NOTQ    AX
	LEAL    (R13)(BX*8), DX
	SHLXQ   DX, AX, AX
	CMPL    BX, $8
	CMOVQCC R13, AX          // the field is empty or long
	MOVQ    AX, (DI)(CX*8)
	ORQ     AX, R10
	ANDQ    AX, R11
	ORL     BX, R12
	LEAQ    (R8)(R9*4), R8
	INCQ    CX
	JNZ     field

	TESTL R12, R12
	SETMI anyLong+48(FP)
	CMPQ  R10, R11
	SETNE varied+49(FP)
	RET
