#include "inject/ptrace/call.h"

#include "inject/cpu.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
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

#define MAX_CHAIN 5
#define MAX_ERRNO 4095

/* The kernel's struct ucontext, which is shorter than libc's. */
struct call_signal_frame {
	uint64_t flags;
	uint64_t link;
	stack_t stack;
	struct sigcontext registers;
	uint64_t mask;
};

struct call {
	uint64_t function;
	uint64_t arguments[3];
	uint64_t chain[MAX_CHAIN]; /* what it returns through, before rt_sigreturn() */
	size_t chain_size;
};

static bool get_registers(const struct tracee *tracee, struct user_regs_struct *registers)
{
	return ptrace(PTRACE_GETREGS, tracee->tid, NULL, registers) == 0;
}

/* epoll_wait() is never restarted, so its result stands and there is nothing to make up for. */
bool call_is_safe(const struct tracee *tracee)
{
	struct user_regs_struct registers;

	return get_registers(tracee, &registers) &&
	       is_libuv_poll(registers.orig_rax, registers.rdx) &&
	       ((int64_t)registers.rax == -EINTR || (int64_t)registers.rax >= 0);
}

static bool write_at(const struct caller *caller, uint64_t address, const void *data, size_t size)
{
	const struct iovec from = { (void *)data, size }, to = { (void *)address, size };

	errno = EFAULT;
	return process_vm_writev(caller->tracee->tid, &from, 1, &to, 1, 0) == (ssize_t)size;
}

/* Nothing is ever written over: the thread may have to run on what is there at any moment. */
static bool push(struct caller *caller, const void *data, size_t size, uint64_t alignment)
{
	caller->floor = (caller->floor - size) & ~(alignment - 1);
	return write_at(caller, caller->floor, data, size);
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

/* Without its two magic words the kernel would restore only the SSE registers from the image. */
static bool push_vector_registers(struct caller *caller)
{
	uint8_t image[MAX_XSAVE_SIZE + FP_XSTATE_MAGIC2_SIZE] = { 0 };
	struct iovec whole = { image, MAX_XSAVE_SIZE };
	struct _fpx_sw_bytes sizes = { .magic1 = FP_XSTATE_MAGIC1 };
	const uint32_t closing_magic = FP_XSTATE_MAGIC2;
	uint64_t in_use;

	if (ptrace(PTRACE_GETREGSET, caller->tracee->tid, (long)NT_X86_XSTATE, &whole) != 0)
		return false;
	memcpy(&sizes.xstate_bv, &image[XSAVE_SOFTWARE_BYTES], sizeof(sizes.xstate_bv));
	sizes.xstate_bv &= ~XFEATURE_TILE_DATA;
	sizes.xstate_size = xsave_size(sizes.xstate_bv);
	sizes.extended_size = sizes.xstate_size + (uint32_t)FP_XSTATE_MAGIC2_SIZE;
	memcpy(&image[XSAVE_SOFTWARE_BYTES], &sizes, sizeof(sizes));
	memcpy(&in_use, &image[XSAVE_HEADER], sizeof(in_use));
	in_use &= sizes.xstate_bv;
	memcpy(&image[XSAVE_HEADER], &in_use, sizeof(in_use));
	memcpy(&image[sizes.xstate_size], &closing_magic, sizeof(closing_magic));
	return push(caller, image, sizes.extended_size, XSAVE_ALIGNMENT);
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

bool caller_init(struct caller *caller, struct tracee *tracee, const struct libc *libc,
		 struct error *err)
{
	struct call_signal_frame *frame = calloc(1, sizeof(*frame));
	struct user_regs_struct registers;

	*caller = (struct caller){ .tracee = tracee, .libc = libc, .frame = frame };
	if (!frame)
		return error_nomem(err);
	if (!get_registers(tracee, &registers) ||
	    ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(frame->mask), &frame->mask) != 0)
		return tracee_lost(tracee, err);
	caller->floor = registers.rsp - RED_ZONE;
	if (!push_vector_registers(caller))
		return tracee_lost(tracee, err);
	frame->flags = UC_FP_XSTATE | UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS;
	frame->stack.ss_flags = KEEP_ALTERNATE_STACK;
	frame->registers = context_of(&registers, caller->floor);
	return true;
}

void caller_deinit(struct caller *caller)
{
	free(caller->frame);
	caller->frame = NULL;
}

/*
 * The stack is then: the chain, the address of rt_sigreturn(), the frame. A chain is of even
 * length, so that both the function and the one that the chain ends in find the stack aligned.
 */
static bool begin(struct caller *caller, struct call *call, struct error *err)
{
	const struct tracee *tracee = caller->tracee;
	const uint64_t all_signals = UINT64_MAX;
	struct user_regs_struct registers;

	call->chain[call->chain_size++] = caller->libc->sigreturn;
	caller->last_failure = 0;
	if (!get_registers(tracee, &registers) ||
	    !push(caller, caller->frame, sizeof(*caller->frame), STACK_ALIGNMENT))
		return tracee_lost(tracee, err);
	caller->resume_stack = caller->floor;
	if (!push(caller, call->chain, call->chain_size * sizeof(uint64_t), sizeof(uint64_t)))
		return tracee_lost(tracee, err);
	registers.rip = call->function;
	registers.rsp = caller->floor;
	registers.rdi = call->arguments[0];
	registers.rsi = call->arguments[1];
	registers.rdx = call->arguments[2];
	registers.rax = 0;
	registers.orig_rax = UINT64_MAX;
	registers.eflags &= ~(uint64_t)DIRECTION_FLAG;
	/* In this order, since only the frame would ever undo the mask. */
	if (ptrace(PTRACE_SETREGS, tracee->tid, NULL, &registers) != 0 ||
	    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof(all_signals), &all_signals) != 0)
		return tracee_lost(tracee, err);
	return true;
}

/* Runs it through one system call, and gives the registers at either end. */
static bool run_syscall(struct caller *caller, struct user_regs_struct *entry, int64_t *result,
			struct error *err)
{
	struct user_regs_struct exit;

	if (!tracee_step(caller->tracee, err))
		return false;
	if (!get_registers(caller->tracee, entry))
		return tracee_lost(caller->tracee, err);
	if (!tracee_step(caller->tracee, err))
		return false;
	if (!get_registers(caller->tracee, &exit))
		return tracee_lost(caller->tracee, err);
	*result = (int64_t)exit.rax;
	return true;
}

static bool run_to_end(struct caller *caller, struct call *call, struct error *err)
{
	struct user_regs_struct entry;
	int64_t result = 0;

	if (!begin(caller, call, err))
		return false;
	while (run_syscall(caller, &entry, &result, err)) {
		if (entry.orig_rax == SYS_rt_sigreturn && entry.rsp == caller->resume_stack)
			return true;
		if (result < 0 && result >= -MAX_ERRNO && entry.orig_rax != SYS_futex &&
		    entry.orig_rax != SYS_rt_sigreturn)
			caller->last_failure = (int)-result;
	}
	return false;
}

static bool push_string(struct caller *caller, const char *string, struct error *err)
{
	return push(caller, string, strlen(string) + 1, 1) || tracee_lost(caller->tracee, err);
}

bool call_memfd_create(struct caller *caller, const char *name, int *fd, struct error *err)
{
	const struct libc *libc = caller->libc;
	struct call call = { .function = libc->syscall,
			     .arguments = { SYS_memfd_create, 0, MFD_CLOEXEC },
			     .chain = { libc->result_to_argument, libc->close },
			     .chain_size = libc->result_to_argument ? 2 : 0 };
	struct user_regs_struct entry;
	int64_t result = 0;

	if (!push_string(caller, name, err))
		return false;
	call.arguments[1] = caller->floor;
	if (!begin(caller, &call, err) || !run_syscall(caller, &entry, &result, err))
		return false;
	*fd = (int)result;
	errno = (int)-result;
	return result >= 0 || error_errno(err, "%d: it cannot make a memfd for the agent",
					  caller->tracee->target->pid);
}

bool call_dlopen(struct caller *caller, const char *path, int fd, struct error *err)
{
	const struct libc *libc = caller->libc;
	/* The second byte of "pop rdi; ret" does nothing, but makes the chain's length even. */
	struct call call = { .function = libc->dlopen,
			     .arguments = { 0, RTLD_NOW },
			     .chain = { libc->pop_argument, (uint64_t)fd, libc->pop_argument + 1,
					libc->close },
			     .chain_size = 4 };

	if (!push_string(caller, path, err))
		return false;
	call.arguments[0] = caller->floor;
	return run_to_end(caller, &call, err);
}

bool call_function(struct caller *caller, uint64_t address, struct error *err)
{
	struct call call = { .function = address };

	return run_to_end(caller, &call, err);
}
