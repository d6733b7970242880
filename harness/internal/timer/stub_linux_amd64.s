#include "textflag.h"

// stub is a whole program, and never runs inside the timer: see stub.go. Its arguments are the path of
// a program and that program's own. Descriptor 3 gets a stubReport, which lies at R12.
TEXT stub<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ	-32(SP), R12
	MOVQ	$1, DI            // clock_gettime(CLOCK_MONOTONIC, &report.began)
	MOVQ	R12, SI
	MOVL	$228, AX
	SYSCALL
	MOVQ	$0, 24(R12)
	MOVQ	$0xc111, DI       // clone(CLONE_PARENT|CLONE_VFORK|CLONE_VM|SIGCHLD, 0)
	XORL	SI, SI
	MOVL	$56, AX
	SYSCALL
	TESTQ	AX, AX
	JZ	child

	MOVQ	AX, 16(R12)       // report.pid
	MOVQ	$3, DI            // write(3, &report, 32)
	MOVQ	R12, SI
	MOVQ	$32, DX
	MOVL	$1, AX
	SYSCALL

sleep:
	MOVL	$34, AX           // pause(), since exiting would take the program's core
	SYSCALL
	JMP	sleep

child:
	MOVQ	$3, DI            // close(3)
	MOVL	$3, AX
	SYSCALL
	XORL	DI, DI            // setpgid(0, 0)
	MOVL	$109, AX
	SYSCALL
	MOVQ	$1, DI            // prctl(PR_SET_PDEATHSIG, SIGKILL)
	MOVQ	$9, SI
	MOVL	$157, AX
	SYSCALL
	MOVQ	32(R12), CX       // execve(argv[0], argv+1, argv+argc+1)
	MOVQ	40(R12), DI
	LEAQ	48(R12), SI
	LEAQ	48(R12)(CX*8), DX
	MOVL	$59, AX
	SYSCALL
	MOVQ	AX, 24(R12)       // report.execError
	MOVL	$60, AX           // exit
	SYSCALL

DATA ·stubCode+0(SB)/8, $stub<>(SB)
GLOBL ·stubCode(SB), RODATA, $8
