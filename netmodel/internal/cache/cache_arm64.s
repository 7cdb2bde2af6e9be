#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD bytes+8(FP), R1
	ADD  R0, R1
	AND  $~63, R0

next:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  next
	RET

TEXT ·PrefetchNamed(SB), NOSPLIT, $0-48
	MOVD pool+0(FP), R0
	MOVD keys+8(FP), R1
	MOVD stride+16(FP), R2
	MOVD count+24(FP), R3
	MOVD mask+32(FP), R4
	MOVD wanted+40(FP), R5

next:
	MOVD  (R1), R6
	AND   R4, R6, R7
	CMP   R5, R7
	CSELW EQ, R6, ZR, R6
	ADD   R6<<6, R0, R6
	PRFM  (R6), PLDL1KEEP
	ADD   R2, R1
	SUB   $1, R3
	CBNZ  R3, next
	RET
