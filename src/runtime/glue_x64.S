// See glue_x64.h. Each frame begins as generated code's do, so the stack walk passes through it.

// glue_x64.cpp checks these offsets.
#define THREAD_STATE _ZN6hearth15codeThreadStateE@tpoff
#define TAIL_CODE 24
#define TAIL_TARGET 32
#define TAIL_WORD_COUNT 40
#define TAIL_WORDS 48
#define CALL_INTEGERS 0
#define CALL_FLOATS 128
#define CALL_INTEGER_RESULTS 192
#define CALL_FLOAT_RESULTS 208
#define CALL_INTEGER_COUNT 224

.macro FUNCTION name
  .section .text.\name, "ax", @progbits
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro ENTER_FRAME
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.endm

.macro LEAVE_FRAME
  leave
  .cfi_def_cfa %rsp, 8
.endm

FUNCTION hearthPrestub
  ENTER_FRAME
  .irp register, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .endr
  sub $64, %rsp
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\n, 8*\n(%rsp)
  .endr

  mov %rdi, %rsi
  mov %r10, %rdi
  call hearthPrepareCall
  mov %rax, %r11
  mov %rdx, %r10

  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq 8*\n(%rsp), %xmm\n
  .endr
  add $64, %rsp
  .irp register, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .endr
  LEAVE_FRAME
  jmp *%r11
END hearthPrestub

// Only rax, r10 and r11 are free: the other registers hold arguments or belong to the caller.
FUNCTION hearthTailCallTrampoline
  // If the trampoline called the function that jumped here, that function's epilogue has restored its rbp.
  lea .Ltail_call_return(%rip), %rax
  cmp %rax, (%rsp)
  je .Ltail_call_frame
  ENTER_FRAME
.Ltail_call_frame:
  mov %rbp, %rsp
  mov %fs:THREAD_STATE+TAIL_WORD_COUNT, %rax
  test $1, %al
  jz 2f
  push $0
  jmp 2f
1:
  push %fs:THREAD_STATE+TAIL_WORDS(,%rax,8)
  movq $0, %fs:THREAD_STATE+TAIL_WORDS(,%rax,8)
2:
  dec %rax
  jns 1b
  mov %fs:THREAD_STATE+TAIL_TARGET, %r10
  call *%fs:THREAD_STATE+TAIL_CODE
.Ltail_call_return:
  LEAVE_FRAME
  ret
END hearthTailCallTrampoline

// It saves every callee-saved register, because the frames that an exception drops never restore theirs.
FUNCTION hearthCallManaged
  ENTER_FRAME
  .irp register, rbx, r12, r13, r14, r15
  push %\register
  .endr
  .cfi_offset %rbx, -24
  .cfi_offset %r12, -32
  .cfi_offset %r13, -40
  .cfi_offset %r14, -48
  .cfi_offset %r15, -56
  mov %rbp, (%rcx)
  mov %rdi, %rbx
  mov %rsi, %r11
  mov %rdx, %r10

  // The stack is now one word off its alignment, which an odd number of stack arguments puts right.
  mov CALL_INTEGER_COUNT(%rbx), %eax
  cmp $6, %eax
  jbe 1f
  test $1, %al
  jnz 2f
1:
  push $0
  jmp 3f
2:
  dec %eax
  push CALL_INTEGERS(%rbx,%rax,8)
3:
  cmp $6, %eax
  ja 2b

  mov CALL_INTEGERS(%rbx), %rdi
  mov CALL_INTEGERS+8(%rbx), %rsi
  mov CALL_INTEGERS+16(%rbx), %rdx
  mov CALL_INTEGERS+24(%rbx), %rcx
  mov CALL_INTEGERS+32(%rbx), %r8
  mov CALL_INTEGERS+40(%rbx), %r9
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq CALL_FLOATS+8*\n(%rbx), %xmm\n
  .endr
  call *%r11
  mov %rax, CALL_INTEGER_RESULTS(%rbx)
  mov %rdx, CALL_INTEGER_RESULTS+8(%rbx)
  movq %xmm0, CALL_FLOAT_RESULTS(%rbx)
  movq %xmm1, CALL_FLOAT_RESULTS+8(%rbx)
  xor %eax, %eax

.Lcall_managed_return:
  lea -40(%rbp), %rsp
  .irp register, r15, r14, r13, r12, rbx
  pop %\register
  .endr
  LEAVE_FRAME
  ret
END hearthCallManaged

FUNCTION hearthFailManagedCall
  mov %rdi, %rbp
  mov %rsi, %rax
  jmp .Lcall_managed_return
END hearthFailManagedCall

FUNCTION hearthEnterLanding
  mov %rsi, %rbp
  mov %rdx, %rsp
  jmp *%rdi
END hearthEnterLanding

// Calls rsi, with rdi as the return address of this frame. A fault can leave the stack at any alignment.
FUNCTION hearthCallFromFault
  push %rdi
  ENTER_FRAME
  and $-16, %rsp
  call *%rsi
  ud2
END hearthCallFromFault

.section .note.GNU-stack, "", @progbits
