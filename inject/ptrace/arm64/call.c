/*
 * A function returns through the link register, so that points at rt_sigreturn(). To go on with
 * close(), the frame that it restores is one that starts that call, in the same way.
 */
#include "inject/ptrace/call_cpu.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <ucontext.h>

#define STACK_ALIGNMENT 16
#define SYSCALL_NUMBER 8
#define TAIL_CALL_REGISTER 16
#define LINK_REGISTER 30
/* No valid mode. The kernel ignores that failure, and so keeps the alternate stack as it is. */
#define KEEP_ALTERNATE_STACK (SS_ONSTACK | SS_DISABLE)
/* NT_ARM_GCS, from Linux 6.13. Bit 0 of its first word says that the Guarded Control Stack is on.
 */
#define GUARDED_STACK_REGISTERS 0x410

/* "mov x8, #139; svc #0", through which signal handlers return. It is in the vDSO. */
static const uint32_t sigreturn_code[] = { 0xd2801168, 0xd4000001 };

/* "ldp x29, x30, [sp], #SIZE; br x16" ends a function whose last act is an indirect call. */
#define POP_FRAME(size) (0xa8c07bfd | (uint32_t)(size) / 8 << 15)
#define BRANCH_TO_X16 0xd61f0200
#define MAX_POPPED 96

/* The kernel's struct rt_sigframe. */
struct call_signal_frame {
	siginfo_t info;
	ucontext_t context;
};

static bool transfer(enum __ptrace_request how, const struct tracee *tracee, long set, void *data,
		     size_t size)
{
	struct iovec whole = { data, size };

	return ptrace(how, tracee->tid, set, &whole) == 0;
}

static bool get_registers(const struct tracee *tracee, struct user_regs_struct *registers)
{
	return transfer(PTRACE_GETREGSET, tracee, NT_PRSTATUS, registers, sizeof(*registers));
}

bool cpu_read_stop(const struct tracee *tracee, struct syscall_stop *out)
{
	struct user_regs_struct registers;

	if (!get_registers(tracee, &registers))
		return false;
	*out = (struct syscall_stop){ .number = registers.regs[SYSCALL_NUMBER],
				      .third_argument = registers.regs[2],
				      .stack = registers.sp,
				      .result = (int64_t)registers.regs[0] };
	return true;
}

bool cpu_has_shadow_stack(const struct tracee *tracee)
{
	uint64_t state[3] = { 0 };

	return transfer(PTRACE_GETREGSET, tracee, GUARDED_STACK_REGISTERS, state, sizeof(state)) &&
	       (state[0] & 1);
}

bool cpu_find_instructions(struct libc *libc, const struct target *target)
{
	libc->sigreturn = libc_find_code(libc, target, sigreturn_code, sizeof(sigreturn_code),
					 sizeof(uint32_t));
	for (size_t size = STACK_ALIGNMENT; !libc->result_to_argument && size <= MAX_POPPED;
	     size += STACK_ALIGNMENT) {
		const uint32_t tail_call[] = { POP_FRAME(size), BRANCH_TO_X16 };

		libc->result_to_argument = libc_find_code(libc, target, tail_call,
							  sizeof(tail_call), sizeof(uint32_t));
		libc->popped_size = size;
	}
	return libc->sigreturn != 0;
}

/* The thread is in a system call, which has discarded what SVE holds beyond these registers. */
bool cpu_save_thread(struct caller *caller, uint64_t signal_mask)
{
	struct fpsimd_context vectors = { .head = { FPSIMD_MAGIC, sizeof(vectors) } };
	struct user_fpsimd_struct saved;
	struct user_regs_struct registers;
	ucontext_t *context;

	caller->frame = calloc(1, sizeof(*caller->frame));
	if (!caller->frame || !get_registers(caller->tracee, &registers) ||
	    !transfer(PTRACE_GETREGSET, caller->tracee, NT_PRFPREG, &saved, sizeof(saved)))
		return false;
	vectors.fpsr = saved.fpsr;
	vectors.fpcr = saved.fpcr;
	memcpy(vectors.vregs, saved.vregs, sizeof(vectors.vregs));

	context = &caller->frame->context;
	context->uc_stack.ss_flags = KEEP_ALTERNATE_STACK;
	memcpy(&context->uc_sigmask, &signal_mask, sizeof(signal_mask));
	memcpy(context->uc_mcontext.regs, registers.regs, sizeof(registers.regs));
	context->uc_mcontext.sp = registers.sp;
	context->uc_mcontext.pc = registers.pc;
	context->uc_mcontext.pstate = registers.pstate;
	memcpy(context->uc_mcontext.__reserved, &vectors, sizeof(vectors));
	caller->floor = registers.sp;
	return true;
}

static bool push_close(struct caller *caller, int fd)
{
	struct call_signal_frame frame = *caller->frame;
	mcontext_t *registers = &frame.context.uc_mcontext;

	memset(&frame.context.uc_sigmask, 0xff, sizeof(uint64_t));
	registers->pc = caller->libc->close;
	registers->sp = caller->floor;
	registers->regs[0] = (uint64_t)fd;
	registers->regs[LINK_REGISTER] = caller->libc->sigreturn;
	return caller_push(caller, &frame, sizeof(frame), STACK_ALIGNMENT);
}

/* The result is in x0, where close() wants it. The function must leave x16 alone, as syscall()
 * does. */
static bool push_tail_call(struct caller *caller, struct user_regs_struct *registers)
{
	const uint64_t popped[MAX_POPPED / sizeof(uint64_t)] = { 0, caller->libc->sigreturn };

	registers->regs[LINK_REGISTER] = caller->libc->result_to_argument;
	registers->regs[TAIL_CALL_REGISTER] = caller->libc->close;
	return caller_push(caller, popped, caller->libc->popped_size, STACK_ALIGNMENT);
}

bool cpu_start_call(struct caller *caller, const struct call *call)
{
	struct user_regs_struct registers;

	if (!get_registers(caller->tracee, &registers) ||
	    !caller_push(caller, caller->frame, sizeof(*caller->frame), STACK_ALIGNMENT))
		return false;
	caller->resume_stack = caller->floor;
	registers.regs[LINK_REGISTER] = caller->libc->sigreturn;
	if ((call->cleanup == CLOSE_FD && !push_close(caller, call->fd)) ||
	    (call->cleanup == CLOSE_RESULT && !push_tail_call(caller, &registers)))
		return false;
	registers.pc = call->function;
	registers.sp = caller->floor;
	memcpy(registers.regs, call->arguments, sizeof(call->arguments));
	return transfer(PTRACE_SETREGSET, caller->tracee, NT_PRSTATUS, &registers,
			sizeof(registers));
}
