//go:build unix && !noasm

#include "textflag.h"

// These registers must agree with those named in package arm64. The frame saves the link register.
TEXT ·enter(SB), NOSPLIT, $16-72
	MOVD code+0(FP), R9
	MOVD constants+8(FP), R1
	MOVD scratch+40(FP), R2
	MOVD carried+48(FP), R3
	MOVD in+24(FP), R5
	MOVD out+16(FP), R6
	MOVD offset+32(FP), R7
	MOVD steps+56(FP), R8
	MOVD ZR, R0
	CALL (R9)
	MOVD R0, ret+64(FP)
	RET
