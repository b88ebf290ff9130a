#include "host/module/fibers.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

static_assert(offsetof(gpuabi::host_code::Thread, otherStack) == 0 &&
                  sizeof(gpuabi::host::RegionCall) == 48,
              "the assembly code depends on the layouts");

// Both functions save the callee-saved registers on the stack that they leave. When a region
// returns, its thread's other stack is that of whoever last started or resumed it.
#if defined(__x86_64__)
asm(R"(
    .macro gpuabi_begin name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    endbr64
    .irp register, rbp, rbx, r12, r13, r14, r15, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\register, 0
    .endr
    .endm

    .macro gpuabi_end name
    .irp register, rax, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    ret
    .cfi_endproc
    .size \name, . - \name
    .endm

    .pushsection .text
    gpuabi_begin gpuabiEnter
    mov 16(%rdi), %rbx
    mov %rsp, (%rbx)
    .cfi_remember_state
    .cfi_undefined rip
    test %rsi, %rsi
    cmovnz %rsi, %rsp
    mov %rdi, %rax
    mov 8(%rax), %rdi
    mov %rbx, %rsi
    mov 24(%rax), %rdx
    mov 32(%rax), %rcx
    mov 40(%rax), %r8
    call *(%rax)
    mov (%rbx), %rsp
    .cfi_restore_state
    gpuabi_end gpuabiEnter

    gpuabi_begin gpuabiSwitch
    mov (%rdi), %rax
    mov %rsp, (%rdi)
    mov %rax, %rsp
    gpuabi_end gpuabiSwitch
    .popsection
)");
#elif defined(__aarch64__)
asm(R"(
    .macro gpuabi_registers operation
    \operation x29, x30, [sp]
    \operation x19, x20, [sp, 16]
    \operation x21, x22, [sp, 32]
    \operation x23, x24, [sp, 48]
    \operation x25, x26, [sp, 64]
    \operation x27, x28, [sp, 80]
    \operation d8, d9, [sp, 96]
    \operation d10, d11, [sp, 112]
    \operation d12, d13, [sp, 128]
    \operation d14, d15, [sp, 144]
    .endm

    .macro gpuabi_begin name
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
    hint 34 // This is "bti c", which older assemblers do not know.
    sub sp, sp, 160
    .cfi_def_cfa_offset 160
    gpuabi_registers stp
    .cfi_offset x29, -160
    .cfi_offset x30, -152
    .endm

    .macro gpuabi_end name
    gpuabi_registers ldp
    add sp, sp, 160
    .cfi_def_cfa_offset 0
    ret
    .cfi_endproc
    .size \name, . - \name
    .endm

    .pushsection .text
    gpuabi_begin gpuabiEnter
    ldr x19, [x0, 16]
    mov x9, sp
    str x9, [x19]
    .cfi_remember_state
    .cfi_undefined x30
    cmp x1, 0
    csel x9, x1, x9, ne
    mov sp, x9
    ldp x3, x4, [x0, 32]
    ldp x1, x2, [x0, 16]
    ldp x9, x0, [x0]
    blr x9
    ldr x9, [x19]
    mov sp, x9
    .cfi_restore_state
    gpuabi_end gpuabiEnter

    gpuabi_begin gpuabiSwitch
    ldr x9, [x0]
    mov x10, sp
    str x10, [x0]
    mov sp, x9
    gpuabi_end gpuabiSwitch
    .popsection
)");
#endif

namespace gpuabi::host {
namespace {

// A GPU gives a thread at most 512 KiB. The guard is a whole page on every system.
constexpr std::size_t fiberStackBytes = 2 << 20;
constexpr std::size_t guardBytes = 64 << 10;

} // namespace

Fibers::Fibers(unsigned count) : stack_(guardBytes + fiberStackBytes), frames_(count) {
    if (mprotect(stack_.data(), guardBytes, PROT_NONE) != 0) {
        throw std::bad_alloc();
    }
}

void Fibers::start(const RegionCall &call) {
    call.rows->sites[call.thread->rank] = 0;
    gpuabiEnter(&call, top());
    saveIfWaiting(call);
}

void Fibers::resume(const RegionCall &call) {
    const std::vector<std::byte> &frames = frames_[call.thread->rank];
    call.rows->sites[call.thread->rank] = 0;
    call.thread->otherStack = std::ranges::copy_backward(frames, top()).out;
    gpuabiSwitch(call.thread);
    saveIfWaiting(call);
}

void Fibers::saveIfWaiting(const RegionCall &call) {
    if (call.rows->sites[call.thread->rank] != 0) {
        frames_[call.thread->rank].assign(static_cast<std::byte *>(call.thread->otherStack), top());
    }
}

} // namespace gpuabi::host
