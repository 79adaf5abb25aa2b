#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVD first+0(FP), R0
	MOVD last+8(FP), R1
	AND  $-64, R0

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLS  line
	RET

TEXT ·PrefetchForWrite(SB), NOSPLIT, $0-8
	MOVD word+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET

TEXT ·Pause(SB), NOSPLIT, $0-8
	MOVD steps+0(FP), R0

step:
	ISB  $15
	SUB  $1, R0
	CBNZ R0, step
	RET
