/* The agent's use of lib/v8, which reads inlined calls, lines and scripts from V8's objects. */
#ifndef PERFMAP_INJECT_AGENT_V8_READER_H
#define PERFMAP_INJECT_AGENT_V8_READER_H

#include "inject/agent/v8/api.h"
#include "lib/v8/describe.h"

/* Before logging starts. `allowed` is false if a seccomp filter forbids sys_read_memory(). `room`
 * is the memory that the target has left. */
void reader_init(bool allowed, uint64_t room);
bool reader_is_allowed(void);

/* Adds the journal's line that says why code is not described, if that is so. */
void reader_add_caveat(struct text *journal);

/* Its heap is NULL if this V8 cannot be read. `tid` is the isolate's thread. */
struct v8_describer reader_describer(const struct isolate *isolate, pid_t tid);

/* Notes the scripts that a child has put into the journal, so that the hook need not read them. */
void reader_merge(const struct v8_described *by_child);

/* After a description was dropped: any script that it held must be described again. */
void reader_forget(void);

/* In a listing child. Reads become plain loads where they can, since a fault costs it little. */
void reader_enter_child(void);

#endif
