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

TEXT ·PrefetchEach(SB), NOSPLIT, $0-32
	MOVQ addresses_base+0(FP), AX
	MOVQ addresses_len+8(FP), BX
	MOVQ offset+24(FP), DX
	LEAQ (AX)(BX*8), BX
	JMP  test

next:
	MOVQ       (AX), CX
	PREFETCHT0 (CX)(DX*1)
	ADDQ       $8, AX

test:
	CMPQ AX, BX
	JB   next
	RET
