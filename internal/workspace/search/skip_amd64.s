#include "go_asm.h"
#include "textflag.h"

// func skipVectors(p *probeSet, data *byte, limit int) int
TEXT ·skipVectors(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ limit+16(FP), CX
	SUBQ $32, CX

	// R8 to R10 point at each probe's byte for offset 0, and AX is the offset.
	MOVQ (probeSet_offsets+0)(DI), R8
	MOVQ (probeSet_offsets+8)(DI), R9
	MOVQ (probeSet_offsets+16)(DI), R10
	ADDQ SI, R8
	ADDQ SI, R9
	ADDQ SI, R10
	XORQ AX, AX

	VPBROADCASTB (probeSet_values+0)(DI), Y0
	VPBROADCASTB (probeSet_values+1)(DI), Y1
	VPBROADCASTB (probeSet_values+2)(DI), Y2
	VPBROADCASTB (probeSet_masks+0)(DI), Y3
	VPBROADCASTB (probeSet_masks+1)(DI), Y4
	VPBROADCASTB (probeSet_masks+2)(DI), Y5

	PCALIGN $32

loop:
	VPOR      (R8)(AX*1), Y3, Y6
	VPOR      (R9)(AX*1), Y4, Y7
	VPOR      (R10)(AX*1), Y5, Y8
	VPCMPEQB  Y0, Y6, Y6
	VPCMPEQB  Y1, Y7, Y7
	VPCMPEQB  Y2, Y8, Y8
	VPAND     Y7, Y6, Y6
	VPAND     Y8, Y6, Y6
	VPMOVMSKB Y6, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLE       loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
