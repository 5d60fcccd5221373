/* The injector's end of a control file: the agent's report, our orders and the leases. */
#ifndef PERFMAP_INJECT_CONTROL_CHANNEL_H
#define PERFMAP_INJECT_CONTROL_CHANNEL_H

#include "inject/checks/target.h"
#include "inject/control/protocol.h"

/* Starts as CHANNEL_CLOSED. */
struct channel {
	int fd;
	int number;		/* of the agent's own descriptor */
	bool attached;		/* the agent still had it at the last refresh */
	struct control control; /* as last read */
	struct text preload;	/* the folder, if the process logs to one instead */
	uint64_t preload_bytes;
};

#define CHANNEL_CLOSED ((struct channel){ .fd = -1 })

/* Leaves it closed if the target has no agent at work. */
bool channel_find(struct channel *channel, const struct target *target, struct error *err);
void channel_close(struct channel *channel);

/* Makes the state AGENT_OFF if the agent no longer has the file, as after an exec. */
void channel_refresh(struct channel *channel, const struct target *target);

/* Locks the file against other injectors, and reads it. Sets errno: EWOULDBLOCK if one has it. */
bool channel_try_begin(struct channel *channel);
/* Writes the orders and leases, and unlocks it. Sets errno. */
bool channel_commit(struct channel *channel);
void channel_abandon(struct channel *channel);

/* channel_try_begin() and channel_commit(), with the target's deadline and error messages. */
bool channel_begin(struct channel *channel, const struct target *target, struct error *err);
bool channel_send(struct channel *channel, const struct target *target, struct error *err);

/*
 * Waits until the agent has acted on what was sent, or has stopped and closed all its files. Fails
 * with the code EBUSY if the process is stopped or frozen: it obeys as soon as it runs again.
 */
bool channel_await_answer(struct channel *channel, const struct target *target, struct error *err);

#endif
