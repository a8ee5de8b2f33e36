//go:build !noasm

#include "textflag.h"

#define SPREAD(bits, x, y) MOVQ $bits, AX; VMOVQ AX, x; VPBROADCASTQ x, y

TEXT ·drawAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ near+8(FP), SI
	MOVQ far+16(FP), DX
	MOVQ vectors+24(FP), CX
	SPREAD(0x7fffffff7fffffff, X8, Y8)
	SPREAD(0x9908b0df9908b0df, X9, Y9)
	SPREAD(0x9d2c56809d2c5680, X10, Y10)
	SPREAD(0xefc60000efc60000, X11, Y11)
	SPREAD(0x4180000000000000, X12, Y12) // 2^25, whose last bit is worth 2^-27
	SPREAD(0x3fe0000000000000, X13, Y13) // 1/2, whose last bit is worth 2^-53
	VADDPD Y12, Y13, Y14

loop:
	// Twist eight words.
	VPANDN  (SI), Y8, Y0
	VPAND   4(SI), Y8, Y1
	VPOR    Y0, Y1, Y0
	VPSLLD  $31, Y1, Y1
	VPSRAD  $31, Y1, Y1
	VPAND   Y9, Y1, Y1
	VPSRLD  $1, Y0, Y0
	VPXOR   (DX), Y0, Y0
	VPXOR   Y1, Y0, Y0
	VMOVDQU Y0, (SI)

	// Temper them.
	VPSRLD $11, Y0, Y1
	VPXOR  Y1, Y0, Y0
	VPSLLD $7, Y0, Y1
	VPAND  Y10, Y1, Y1
	VPXOR  Y1, Y0, Y0
	VPSLLD $15, Y0, Y1
	VPAND  Y11, Y1, Y1
	VPXOR  Y1, Y0, Y0
	VPSRLD $18, Y0, Y1
	VPXOR  Y1, Y0, Y0

	// Put the top bits of each pair at the ends of 2^25 and 1/2, and take those away again.
	VPSRLQ  $38, Y0, Y1
	VPOR    Y13, Y1, Y1
	VPSRLD  $5, Y0, Y0
	VPBLENDD $0xaa, Y12, Y0, Y0
	VSUBPD  Y14, Y0, Y0
	VADDPD  Y1, Y0, Y0
	VMOVUPD Y0, (DI)

	ADDQ $32, SI
	ADDQ $32, DX
	ADDQ $32, DI
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET

// LINK mixes half a row into the next, and exchanges its two terms.
#define LINK(offset, word, term, other) \
	VPSRLD  $30, word, Y6;          \
	VPXOR   Y6, word, word;         \
	VPMULLD Y8, word, word;         \
	VPXOR   offset(DI), word, word; \
	VPADDD  term, word, word;       \
	VMOVDQU word, offset(DI);       \
	VPADDD  Y9, term, Y6;           \
	VMOVDQA other, term;            \
	VMOVDQA Y6, other

TEXT ·chainAVX2(SB), NOSPLIT, $0-32
	MOVQ rows+0(FP), DI
	MOVQ links+8(FP), CX
	MOVQ terms+16(FP), SI
	MOVL factor+24(FP), AX
	VMOVD AX, X8
	VPBROADCASTD X8, Y8
	MOVL step+28(FP), AX
	VMOVD AX, X9
	VPBROADCASTD X9, Y9
	VMOVDQU (DI), Y0
	VMOVDQU 32(DI), Y1
	VMOVDQU (SI), Y2
	VMOVDQU 32(SI), Y3
	VMOVDQU 64(SI), Y4
	VMOVDQU 96(SI), Y5

link:
	ADDQ $64, DI
	LINK(0, Y0, Y2, Y4)
	LINK(32, Y1, Y3, Y5)
	DECQ CX
	JNZ  link
	VZEROUPPER
	RET
