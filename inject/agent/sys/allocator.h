/* The agent has a malloc() of its own, which <stdlib.h> declares. */
#ifndef PERFMAP_INJECT_AGENT_SYS_ALLOCATOR_H
#define PERFMAP_INJECT_AGENT_SYS_ALLOCATOR_H

/* Gives the kernel the freed blocks that were kept for reuse. */
void allocator_trim(void);

#endif
