/*
 * Spins below each kind of frame that arm64 has, and then exits. It needs no libc, so that its
 * recording in tests/fixtures/arm64 unwinds on any machine. `make arm64-fixture` makes that again.
 */
#define KEEP __attribute__((noipa))

/* From the kernel's headers for arm64. */
#define SYS_EXIT 93
#define SYS_KILL 129
#define SYS_SIGACTION 134
#define SYS_GETPID 172
#define SIGUSR1 10

#define TURNS 4000000

void run(void);
void without_cfi(void (*callee)(void));

static volatile long turns;

__asm__(".global _start\n"
	".type _start, %function\n"
	"_start:\n"
	"	bl run\n"
	".size _start, . - _start\n");

/* Like a JIT's entry stub: it has a frame record, with other data above it, and no CFI. */
__asm__(".type without_cfi, %function\n"
	"without_cfi:\n"
	"	stp x29, x30, [sp, -96]!\n"
	"	mov x29, sp\n"
	"	blr x0\n"
	"	ldp x29, x30, [sp], 96\n"
	"	ret\n"
	".size without_cfi, . - without_cfi\n");

KEEP static long call_kernel(long number, long first, long second, long fourth)
{
	register long x0 __asm__("x0") = first, x1 __asm__("x1") = second, x2 __asm__("x2") = 0;
	register long x3 __asm__("x3") = fourth, x8 __asm__("x8") = number;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
	return x0;
}

/* Its return address stays in the link register. */
KEEP static void leaf(void)
{
	for (turns = 0; turns < TURNS;)
		turns++;
}

KEEP static void with_frame_record(void)
{
	leaf();
	turns = 0;
}

__attribute__((optimize("omit-frame-pointer"))) KEEP static void without_frame_record(void)
{
	leaf();
	turns = 0;
}

KEEP static void handler(void)
{
	leaf();
	turns = 0;
}

KEEP static void interrupted(void)
{
	void (*action[4])(void) = { handler };

	call_kernel(SYS_SIGACTION, SIGUSR1, (long)action, sizeof(long));
	call_kernel(SYS_KILL, call_kernel(SYS_GETPID, 0, 0, 0), SIGUSR1, 0);
}

void run(void)
{
	with_frame_record();
	without_frame_record();
	without_cfi(with_frame_record);
	interrupted();
	call_kernel(SYS_EXIT, 0, 0, 0);
	turns = 0;
}
