/*
 * The smallest JIT: it does what its arguments say, in order, to one loop at a fixed address. While
 * the loop runs, the thread is named after what a sample should say, so a test can compare the two.
 *
 *	memfd				(first) keep the code in a memfd
 *	journal=DIR, jitdump, map	start telling about code in that way
 *	code=NAME, move, gone, stop	change the code, or stop the journal
 *	run=LABEL			spin in it; thread=LABEL does so on another thread
 *	many=COUNT			announce that many functions, and spin in a few
 *	deep=COUNT			spin below that many C frames
 *	signal				spin while a signal handler reads the clock
 *	fork, exec			leave the remaining steps to a child, or to a new image
 *	wait				print "ready", and wait for the file "go"
 *	pause				make the file "done", and do no more
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define AREA ((uint8_t *)0x200000000000)
#define AREA_SIZE (64 << 20)
#define SLOT 32
#define RUN_NS 40000000
#define KEEP __attribute__((noinline))

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t loop[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

static uint8_t *code = AREA;
static FILE *journal, *jitdump, *map;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static FILE *create(const char *folder, const char *prefix, const char *suffix)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s-%d.%s", folder, prefix, getpid(), suffix);
	file = fopen(path, "w+e");
	if (!file)
		abort();
	return file;
}

/* The word at `index` of a small file, or "0". */
static char *word_of(const char *path, int index, char word[64])
{
	FILE *file = fopen(path, "re");

	snprintf(word, 64, "0");
	while (file && index-- >= 0 && fscanf(file, "%63s", word) == 1)
		continue;
	if (file)
		fclose(file);
	return word;
}

static void start_journal(const char *folder)
{
	char start[64], boot[64], ahead[64];

	journal = create(folder, "perf", "journal");
	fprintf(journal, "perfmap-journal 1\n%" PRIu64 "\tprocess\t%d\t%s\t%s\t%lld\tnode\n",
		now(CLOCK_MONOTONIC), getpid(), word_of("/proc/self/stat", 21, start),
		word_of("/proc/sys/kernel/random/boot_id", 0, boot),
		-1000000000 * atoll(word_of("/proc/self/timens_offsets", 1, ahead)));
	fprintf(journal, "%" PRIu64 "\tstart\n", now(CLOCK_MONOTONIC));
}

static void start_jitdump(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, (uint32_t)getpid() };

	jitdump = create(".", "jit", "dump");
	fwrite(header, sizeof(header), 1, jitdump);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jitdump), 0) == MAP_FAILED)
		abort();
}

static void announce(const char *name)
{
	uint64_t size = 56 + strlen(name) + 1 + sizeof(loop), time = now(CLOCK_MONOTONIC);
	uint64_t start = (uintptr_t)code;
	const uint64_t load[] = { size << 32,	time, (uint64_t)getpid(), start, start,
				  sizeof(loop), time };

	memcpy(code, loop, sizeof(loop));
	if (journal)
		fprintf(journal, "%" PRIu64 "\tcode\t%" PRIx64 "\t%zx\tm\t%s\n", time, start,
			sizeof(loop), name);
	if (map)
		fprintf(map, "%" PRIx64 " %zx %s\n", start, sizeof(loop), name);
	if (jitdump) {
		fwrite(load, sizeof(load), 1, jitdump);
		fwrite(name, strlen(name) + 1, 1, jitdump);
		fwrite(loop, sizeof(loop), 1, jitdump);
	}
}

static void move(void)
{
	memcpy(code + SLOT, code, SLOT);
	fprintf(journal, "%" PRIu64 "\tmove\t%tx\t%tx\t%zx\n", now(CLOCK_MONOTONIC),
		(ptrdiff_t)code, (ptrdiff_t)code + SLOT, sizeof(loop));
	code += SLOT;
}

KEEP static void spin(uint64_t length)
{
	void (*enter)(long) = (void (*)(long))code;

	for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + length;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		enter(1000000);
}

KEEP static void *run(void *label)
{
	prctl(PR_SET_NAME, label);
	spin(RUN_NS);
	prctl(PR_SET_NAME, "between");
	return NULL;
}

static void run_on_thread(char *label)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, label);
	pthread_join(thread, NULL);
}

static void announce_many(int count)
{
	char name[64];

	for (int i = 0; i < count; i++, code += SLOT) {
		snprintf(name, sizeof(name), "%s:*f%d /srv/many.%s:%d", i % 2 ? "Lua" : "JS", i,
			 i % 2 ? "lua" : "js", i + 1);
		announce(name);
		if (i % (count / 50 + 1) == 0)
			spin(RUN_NS / 20);
	}
}

KEEP static void descend(int levels)
{
	volatile char ballast[64] = { 0 };

	if (levels)
		descend(levels - 1);
	else
		run((char[]){ "deep" });
	ballast[1] = ballast[0];
}

KEEP static void on_alarm(int signal)
{
	(void)signal;
	for (uint64_t end = now(CLOCK_MONOTONIC) + 2000000; now(CLOCK_MONOTONIC) < end;)
		continue;
}

/* By the wall clock, a busy machine would deliver most of them where it had preempted us. */
static void run_with_signals(void)
{
	signal(SIGVTALRM, on_alarm);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ { 0, 4000 }, { 0, 4000 } }, NULL);
	spin(4 * RUN_NS);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ 0 }, NULL);
}

static void continue_in_child(void)
{
	if (fork()) {
		wait(NULL);
		exit(0);
	}
	journal = jitdump = map = NULL;
}

static void wait_for_go(void)
{
	puts("ready");
	fflush(stdout);
	while (access("go", F_OK) != 0)
		usleep(5000);
}

static void take_step(char **step)
{
	char *value = strchrnul(*step, '=');
	const char *name = *step;

	if (*value)
		*value++ = '\0';
	if (strcmp(name, "journal") == 0)
		start_journal(value);
	else if (strcmp(name, "jitdump") == 0)
		start_jitdump();
	else if (strcmp(name, "map") == 0)
		map = create("/tmp", "perf", "map");
	else if (strcmp(name, "code") == 0)
		announce(value);
	else if (strcmp(name, "move") == 0)
		move();
	else if (strcmp(name, "gone") == 0)
		fprintf(journal, "%" PRIu64 "\tgone\t%tx\t1\n", now(CLOCK_MONOTONIC),
			(ptrdiff_t)code);
	else if (strcmp(name, "stop") == 0)
		fprintf(journal, "%" PRIu64 "\tstop\tasked\n", now(CLOCK_MONOTONIC));
	else if (strcmp(name, "run") == 0)
		run(value);
	else if (strcmp(name, "thread") == 0)
		run_on_thread(value);
	else if (strcmp(name, "many") == 0)
		announce_many(atoi(value));
	else if (strcmp(name, "deep") == 0)
		descend(atoi(value));
	else if (strcmp(name, "signal") == 0)
		run_with_signals();
	else if (strcmp(name, "fork") == 0)
		continue_in_child();
	else if (strcmp(name, "wait") == 0)
		wait_for_go();
	else if (strcmp(name, "pause") == 0 && fopen("done", "we"))
		pause();
	else if (strcmp(name, "exec") != 0 || execv("/proc/self/exe", step) != 0)
		abort();
}

int main(int argc, char **argv)
{
	int fd = argc > 1 && strcmp(argv[1], "memfd") == 0 ? memfd_create("code", 0) : -1;

	if (fd >= 0 && ftruncate(fd, AREA_SIZE) != 0)
		abort();
	if (mmap(AREA, AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | MAP_FIXED_NOREPLACE, fd,
		 0) != AREA)
		abort();
	memcpy(code, loop, sizeof(loop));
	printf("%d\n", getpid());
	for (int i = 1 + (fd >= 0); i < argc; i++) {
		fflush(NULL);
		take_step(&argv[i]);
	}
	return 0;
}
