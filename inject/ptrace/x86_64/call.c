/* A function returns through the stack, so a call is followed by a chain of return addresses. */
#include "inject/ptrace/call_cpu.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

/* From the System V ABI: a function may use this much below its stack pointer. */
#define RED_ZONE 128
#define STACK_ALIGNMENT 16
#define DIRECTION_FLAG 0x400

/* From Intel's manual, volume 1, chapter 13. */
#define XSAVE_ALIGNMENT 64
#define XSAVE_SOFTWARE_BYTES 464 /* where ptrace gives XCR0, and a signal frame has its sizes */
#define XSAVE_HEADER 512
#define XSAVE_FIRST_EXTENSION 576
#define XSAVE_CPUID_LEAF 0xd
/* AMX's tiles, for which a thread has no room in its frames until it asks. */
#define XFEATURE_TILE_DATA ((uint64_t)1 << 18)
#define MAX_XSAVE_SIZE (16 * KIB)

/* From the kernel's asm/ucontext.h. */
#define UC_FP_XSTATE 1
#define UC_SIGCONTEXT_SS 2
#define UC_STRICT_RESTORE_SS 4
/* No valid mode. The kernel ignores that failure, and so keeps the alternate stack as it is. */
#define KEEP_ALTERNATE_STACK (SS_ONSTACK | SS_DISABLE)

/* "mov $15, %rax; syscall", through which signal handlers return: musl may also use %eax. */
#define SIGRETURN_WIDE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define SIGRETURN_NARROW "\xb8\x0f\x00\x00\x00\x0f\x05"
/* "pop %rdi; ret", which is the tail of every "pop %r15; ret". */
#define POP_ARGUMENT "\x5f\xc3"
/* "xchg %eax, %edi; ret". No compiler means it, but two bytes turn up by chance. */
#define RESULT_TO_ARGUMENT "\x97\xc3"

#define FIND(literal) libc_find_code(libc, target, literal, sizeof(literal) - 1, 1)

/* The kernel's struct ucontext, which is shorter than libc's. */
struct call_signal_frame {
	uint64_t flags;
	uint64_t link;
	stack_t stack;
	struct sigcontext registers;
	uint64_t mask;
};

static bool get_registers(const struct tracee *tracee, struct user_regs_struct *registers)
{
	return ptrace(PTRACE_GETREGS, tracee->tid, NULL, registers) == 0;
}

bool cpu_read_stop(const struct tracee *tracee, struct syscall_stop *out)
{
	struct user_regs_struct registers;

	if (!get_registers(tracee, &registers))
		return false;
	*out = (struct syscall_stop){ .number = registers.orig_rax,
				      .third_argument = registers.rdx,
				      .stack = registers.rsp,
				      .result = (int64_t)registers.rax };
	return true;
}

bool cpu_has_shadow_stack(const struct tracee *tracee)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	struct span features;
	struct error ignored;

	process_read_file(&tracee->target->process, "status", &status, &ignored);
	features = process_status_field(text_span(&status), "x86_Thread_features");
	while (features.size)
		if (span_is(span_word(&features), "shstk"))
			return true;
	return false;
}

bool cpu_find_instructions(struct libc *libc, const struct target *target)
{
	libc->sigreturn = FIND(SIGRETURN_WIDE);
	if (!libc->sigreturn)
		libc->sigreturn = FIND(SIGRETURN_NARROW);
	libc->pop_argument = FIND(POP_ARGUMENT);
	libc->result_to_argument = FIND(RESULT_TO_ARGUMENT);
	return libc->sigreturn && libc->pop_argument;
}

static uint32_t xsave_size(uint64_t features)
{
	uint32_t end = XSAVE_FIRST_EXTENSION, size, offset, unused;

	for (uint32_t bit = 2; bit < 64; bit++) {
		if (!(features >> bit & 1))
			continue;
		__cpuid_count(XSAVE_CPUID_LEAF, bit, size, offset, unused, unused);
		end = MAX(end, offset + size);
	}
	return MIN(end, (uint32_t)MAX_XSAVE_SIZE);
}

/* For a CPU without XSAVE, such as QEMU's default one. */
static bool push_sse_registers(struct caller *caller)
{
	uint8_t image[XSAVE_HEADER];

	if (ptrace(PTRACE_GETFPREGS, caller->tracee->tid, NULL, image) != 0)
		return false;
	memset(&image[XSAVE_SOFTWARE_BYTES], 0, XSAVE_HEADER - XSAVE_SOFTWARE_BYTES);
	return caller_push(caller, image, sizeof(image), XSAVE_ALIGNMENT);
}

/* Without its two magic words the kernel would restore only the SSE registers from the image. */
static bool push_vector_registers(struct caller *caller)
{
	uint8_t image[MAX_XSAVE_SIZE + FP_XSTATE_MAGIC2_SIZE] = { 0 };
	struct iovec whole = { image, MAX_XSAVE_SIZE };
	struct _fpx_sw_bytes sizes = { .magic1 = FP_XSTATE_MAGIC1 };
	const uint32_t closing_magic = FP_XSTATE_MAGIC2;
	uint64_t in_use;

	if (ptrace(PTRACE_GETREGSET, caller->tracee->tid, (long)NT_X86_XSTATE, &whole) != 0)
		return errno == ENODEV && push_sse_registers(caller);
	caller->frame->flags |= UC_FP_XSTATE;
	memcpy(&sizes.xstate_bv, &image[XSAVE_SOFTWARE_BYTES], sizeof(sizes.xstate_bv));
	sizes.xstate_bv &= ~XFEATURE_TILE_DATA;
	sizes.xstate_size = xsave_size(sizes.xstate_bv);
	sizes.extended_size = sizes.xstate_size + (uint32_t)FP_XSTATE_MAGIC2_SIZE;
	memcpy(&image[XSAVE_SOFTWARE_BYTES], &sizes, sizeof(sizes));
	memcpy(&in_use, &image[XSAVE_HEADER], sizeof(in_use));
	in_use &= sizes.xstate_bv;
	memcpy(&image[XSAVE_HEADER], &in_use, sizeof(in_use));
	memcpy(&image[sizes.xstate_size], &closing_magic, sizeof(closing_magic));
	return caller_push(caller, image, sizes.extended_size, XSAVE_ALIGNMENT);
}

static struct sigcontext context_of(const struct user_regs_struct *from, uint64_t vectors)
{
	/* clang-format off */
	return (struct sigcontext){
		.r8 = from->r8, .r9 = from->r9, .r10 = from->r10, .r11 = from->r11,
		.r12 = from->r12, .r13 = from->r13, .r14 = from->r14, .r15 = from->r15,
		.rdi = from->rdi, .rsi = from->rsi, .rbp = from->rbp, .rbx = from->rbx,
		.rdx = from->rdx, .rax = from->rax, .rcx = from->rcx, .rsp = from->rsp,
		.rip = from->rip, .eflags = from->eflags, .cs = (uint16_t)from->cs,
		.__pad0 = (uint16_t)from->ss, .__fpstate_word = vectors,
	};
	/* clang-format on */
}

bool cpu_save_thread(struct caller *caller, uint64_t signal_mask)
{
	struct call_signal_frame *frame = calloc(1, sizeof(*frame));
	struct user_regs_struct registers;

	caller->frame = frame;
	if (!frame || !get_registers(caller->tracee, &registers))
		return false;
	caller->floor = registers.rsp - RED_ZONE;
	if (!push_vector_registers(caller))
		return false;
	frame->flags |= UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS;
	frame->stack.ss_flags = KEEP_ALTERNATE_STACK;
	frame->registers = context_of(&registers, caller->floor);
	frame->mask = signal_mask;
	return true;
}

/*
 * Each chain ends in rt_sigreturn(), directly below the frame. It is of odd length, so that both
 * the function and close() find the stack aligned. The `ret` of "pop %rdi; ret" serves as padding.
 */
static bool push_chain(struct caller *caller, const struct call *call)
{
	const struct libc *libc = caller->libc;
	const uint64_t close_result[] = { libc->result_to_argument, libc->close, libc->sigreturn };
	const uint64_t close_fd[] = { libc->pop_argument, (uint64_t)call->fd,
				      libc->pop_argument + 1, libc->close, libc->sigreturn };

	if (call->cleanup == CLOSE_RESULT)
		return caller_push(caller, close_result, sizeof(close_result), sizeof(uint64_t));
	if (call->cleanup == CLOSE_FD)
		return caller_push(caller, close_fd, sizeof(close_fd), sizeof(uint64_t));
	return caller_push(caller, &libc->sigreturn, sizeof(libc->sigreturn), sizeof(uint64_t));
}

bool cpu_start_call(struct caller *caller, const struct call *call)
{
	struct user_regs_struct registers;

	if (!get_registers(caller->tracee, &registers) ||
	    !caller_push(caller, caller->frame, sizeof(*caller->frame), STACK_ALIGNMENT))
		return false;
	caller->resume_stack = caller->floor;
	if (!push_chain(caller, call))
		return false;
	registers.rip = call->function;
	registers.rsp = caller->floor;
	registers.rdi = call->arguments[0];
	registers.rsi = call->arguments[1];
	registers.rdx = call->arguments[2];
	registers.rax = 0;
	registers.orig_rax = UINT64_MAX;
	registers.eflags &= ~(uint64_t)DIRECTION_FLAG;
	return ptrace(PTRACE_SETREGS, caller->tracee->tid, NULL, &registers) == 0;
}
