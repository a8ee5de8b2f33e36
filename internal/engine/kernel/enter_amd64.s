//go:build unix && !noasm

#include "textflag.h"

// These registers must agree with those named in package x86.
TEXT ·enter(SB), NOSPLIT, $8-72
	MOVQ code+0(FP), AX
	MOVQ constants+8(FP), R10
	MOVQ out+16(FP), DI
	MOVQ in+24(FP), SI
	MOVQ offset+32(FP), DX
	MOVQ scratch+40(FP), BX
	MOVQ carried+48(FP), R8
	MOVQ steps+56(FP), CX
	XORQ R11, R11
	CALL AX
	VZEROUPPER
	MOVQ R11, ret+64(FP)
	RET
