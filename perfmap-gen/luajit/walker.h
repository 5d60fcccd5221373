/* Loads the BPF stack walker, gives it to a running perf's events, and receives its records. */
#ifndef PERFMAP_LUAJIT_WALKER_H
#define PERFMAP_LUAJIT_WALKER_H

#include "lib/base/error.h"
#include "perfmap-gen/luajit/bpf/protocol.h"
#include "perfmap-gen/luajit/model.h"

struct walker;

/* Gets whole records only: a struct walker_function or a struct walker_stack, by its type. */
typedef void walker_receiver(void *context, const struct walker_header *record);

/* `pid` is perf's. NULL on failure. */
struct walker *walker_attach(pid_t pid, walker_receiver *receive, void *context, struct error *err);
/* The program stays on perf's events, but does nothing from here on. Safe on NULL. */
void walker_free(struct walker *walker);

/* Has it walk this process's stacks, and those of its forks. */
bool walker_set_process(struct walker *walker, pid_t pid, const struct model *model,
			struct error *err);
void walker_forget_process(struct walker *walker, pid_t pid);

/* Readable when a record cannot wait. The others are fetched by calling walker_drain() often. */
int walker_descriptor(const struct walker *walker);
/* Says whether it stopped with more to fetch. */
bool walker_drain(struct walker *walker);

/* How many stacks found no room. */
uint64_t walker_drops(const struct walker *walker);

#endif
