/* Loads a BPF stack walker, gives it to a running perf's events, and receives its records. */
#ifndef PERFMAP_FOLLOW_WALKER_H
#define PERFMAP_FOLLOW_WALKER_H

#include "lib/follow/bpf/protocol.h"
#include "lib/follow/events.h"

/*
 * Embeds the object that build.mk's `walker` rule names to this file, and defines walker_image(),
 * which returns it.
 */
#define EMBED_WALKER()                                                                      \
	__asm__(".pushsection .rodata\n.balign 8\n"                                         \
		"walker_start: .incbin \"" WALKER_OBJECT "\"\nwalker_end:\n.popsection\n"); \
	extern const char walker_start[] __attribute__((visibility("hidden")));             \
	extern const char walker_end[] __attribute__((visibility("hidden")));               \
	static struct span walker_image(void)                                               \
	{                                                                                   \
		return (struct span){ walker_start,                                         \
				      (uintptr_t)walker_end - (uintptr_t)walker_start };    \
	}                                                                                   \
	struct walker

struct walker;

/* `size` covers the header at least. */
typedef void walker_receiver(void *context, const struct walker_header *record, size_t size);

/* `pid` is perf's, and `image` an object that is built on bpf/walker.h. NULL on failure. */
struct walker *walker_attach(pid_t pid, struct span image, walker_receiver *receive, void *context,
			     struct error *err);
/* Safe on NULL. */
void walker_free(struct walker *walker);

/* Has it walk this process's stacks, and those of its forks. `layout` is a struct walker_layout. */
bool walker_set_process(struct walker *walker, pid_t pid, const void *layout, struct error *err);
void walker_forget_process(struct walker *walker, pid_t pid);

/* The descriptor of one of its maps. */
int walker_map(const struct walker *walker, const char *name);
const struct events *walker_events(const struct walker *walker);

/* Readable when a record cannot wait. The others are fetched by calling walker_drain() often. */
int walker_descriptor(const struct walker *walker);
/* Says whether it stopped with more to fetch. */
bool walker_drain(struct walker *walker);

/* How many stacks found no room. */
uint64_t walker_drops(const struct walker *walker);

#endif
