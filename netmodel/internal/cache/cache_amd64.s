#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ bytes+8(FP), BX
	ADDQ AX, BX
	ANDQ $~63, AX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JB         next
	RET

TEXT ·PrefetchNamed(SB), NOSPLIT, $0-48
	MOVQ pool+0(FP), DI
	MOVQ keys+8(FP), AX
	MOVQ stride+16(FP), SI
	MOVQ count+24(FP), BX
	MOVQ mask+32(FP), R8
	MOVQ wanted+40(FP), R9

next:
	MOVQ       (AX), CX
	ANDQ       R8, CX
	XORL       DX, DX
	CMPQ       CX, R9
	CMOVLEQ    (AX), DX
	SHLQ       $6, DX
	PREFETCHT0 (DI)(DX*1)
	ADDQ       SI, AX
	DECQ       BX
	JNZ        next
	RET
