/*
 * Two looks at machine code, for the CPU that we are built for. Each gets the code from some byte
 * on, with its address, and gives 0 if no such instruction starts there. The caller checks the
 *result against what it knows, so neither has to find where instructions begin.
 *
 *	uint64_t data_address(struct span code, uint64_t address)	what it takes the address of
 *	uint64_t branch_target(struct span code, uint64_t address)	where it calls or jumps to
 */
#if defined(__x86_64__)
#include "perfmap-gen/lua/discover/x86_64/code.h"
#elif defined(__aarch64__)
#include "perfmap-gen/lua/discover/arm64/code.h"
#endif
