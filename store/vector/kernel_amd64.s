#include "textflag.h"

// SI and DI walk the two vectors, and CX counts the terms that are left. kernel.go gives the order of the sums.
#define ADVANCE(terms, bytes) \
	ADDQ $bytes, SI; \
	ADDQ $bytes, DI; \
	SUBQ $terms, CX

#define CLEAR_LANES \
	VXORPS Y0, Y0, Y0; \
	VXORPS Y1, Y1, Y1; \
	VXORPS Y2, Y2, Y2; \
	VXORPS Y3, Y3, Y3

#define SUM_LANES \
	VADDPS       Y2, Y0, Y0; \
	VADDPS       Y3, Y1, Y1; \
	VADDPS       Y1, Y0, Y0; \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVHLPS     X0, X0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVSHDUP    X0, X1;     \
	VADDSS       X1, X0, X0

#define ADD_PRODUCTS(offset, terms, sums) \
	VMOVUPS offset(SI), terms;        \
	VMULPS  offset(DI), terms, terms; \
	VADDPS  terms, sums, sums

#define ADD_SQUARES(offset, terms, sums) \
	VMOVUPS offset(SI), terms;        \
	VSUBPS  offset(DI), terms, terms; \
	VMULPS  terms, terms, terms;      \
	VADDPS  terms, sums, sums

// SUM_INTEGERS leaves the sum of Y0's lanes in AX.
#define SUM_INTEGERS \
	VEXTRACTI128 $1, Y0, X1;    \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0x4e, X0, X1; \
	VPADDD       X1, X0, X0;    \
	VPSHUFD      $0xb1, X0, X1; \
	VPADDD       X1, X0, X0;    \
	VMOVD        X0, AX

TEXT ·dotAVX2(SB), NOSPLIT, $0-52
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	CLEAR_LANES

wide:
	CMPQ CX, $32
	JLT  narrow
	ADD_PRODUCTS(0, Y4, Y0)
	ADD_PRODUCTS(32, Y5, Y1)
	ADD_PRODUCTS(64, Y6, Y2)
	ADD_PRODUCTS(96, Y7, Y3)
	ADVANCE(32, 128)
	JMP  wide

narrow:
	CMPQ CX, $8
	JLT  fold
	ADD_PRODUCTS(0, Y4, Y0)
	ADVANCE(8, 32)
	JMP  narrow

fold:
	SUM_LANES

single:
	TESTQ  CX, CX
	JZ     done
	VMOVSS (SI), X4
	VMULSS (DI), X4, X4
	VADDSS X4, X0, X0
	ADVANCE(1, 4)
	JMP    single

done:
	VZEROUPPER
	MOVSS X0, ret+48(FP)
	RET

TEXT ·squaredL2AVX2(SB), NOSPLIT, $0-52
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	CLEAR_LANES

wide:
	CMPQ CX, $32
	JLT  narrow
	ADD_SQUARES(0, Y4, Y0)
	ADD_SQUARES(32, Y5, Y1)
	ADD_SQUARES(64, Y6, Y2)
	ADD_SQUARES(96, Y7, Y3)
	ADVANCE(32, 128)
	JMP  wide

narrow:
	CMPQ CX, $8
	JLT  fold
	ADD_SQUARES(0, Y4, Y0)
	ADVANCE(8, 32)
	JMP  narrow

fold:
	SUM_LANES

single:
	TESTQ  CX, CX
	JZ     done
	VMOVSS (SI), X4
	VSUBSS (DI), X4, X4
	VMULSS X4, X4, X4
	VADDSS X4, X0, X0
	ADVANCE(1, 4)
	JMP    single

done:
	VZEROUPPER
	MOVSS X0, ret+48(FP)
	RET

TEXT ·dotInt8AVX2(SB), NOSPLIT, $0-52
	MOVQ  a_base+0(FP), SI
	MOVQ  a_len+8(FP), CX
	MOVQ  b_base+24(FP), DI
	VPXOR Y0, Y0, Y0

block:
	TESTQ     CX, CX
	JZ        done
	VPMOVSXBW (SI), Y1
	VPMOVSXBW (DI), Y2
	VPMADDWD  Y2, Y1, Y1
	VPADDD    Y1, Y0, Y0
	ADVANCE(16, 16)
	JMP       block

done:
	SUM_INTEGERS
	VZEROUPPER
	MOVL AX, ret+48(FP)
	RET

// VPDPBUSD multiplies unsigned bytes by signed ones. So Z0 sums (a+128)*b, and Z1 sums the excess, 128*b.
#define ADD_BYTE_PRODUCTS \
	VPXORD   Z4, Z2, Z2; \
	VPDPBUSD Z3, Z2, Z0; \
	VPDPBUSD Z3, Z4, Z1

TEXT ·dotInt8VNNI(SB), NOSPLIT, $0-52
	MOVQ         a_base+0(FP), SI
	MOVQ         a_len+8(FP), CX
	MOVQ         b_base+24(FP), DI
	VPXOR        X0, X0, X0
	VPXOR        X1, X1, X1
	MOVL         $0x80808080, AX
	VPBROADCASTD AX, Z4

block:
	CMPQ      CX, $64
	JLT       rest
	VMOVDQU64 (SI), Z2
	VMOVDQU64 (DI), Z3
	ADD_BYTE_PRODUCTS
	ADVANCE(64, 64)
	JMP       block

rest:
	TESTQ      CX, CX
	JZ         done
	MOVQ       $-1, AX
	BZHIQ      CX, AX, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (SI), K1, Z2
	VMOVDQU8.Z (DI), K1, Z3
	ADD_BYTE_PRODUCTS

done:
	VPSUBD        Z1, Z0, Z0
	VEXTRACTI64X4 $1, Z0, Y1
	VPADDD        Y1, Y0, Y0
	SUM_INTEGERS
	VZEROUPPER
	MOVL          AX, ret+48(FP)
	RET
