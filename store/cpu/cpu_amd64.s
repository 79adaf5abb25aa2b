#include "textflag.h"

TEXT ·Prefetch(SB), NOSPLIT, $0-16
	MOVQ first+0(FP), AX
	MOVQ last+8(FP), BX
	ANDQ $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JLS        line
	RET

TEXT ·PrefetchForWrite(SB), NOSPLIT, $0-8
	MOVQ word+0(FP), AX

	// PREFETCHW (AX), which the assembler lacks.
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08
	RET

TEXT ·Pause(SB), NOSPLIT, $0-8
	MOVQ steps+0(FP), AX

step:
	PAUSE
	DECQ AX
	JNZ  step
	RET
