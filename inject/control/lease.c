#include "inject/control/lease.h"

#include "lib/base/clock.h"
#include "lib/base/hash.h"

/* All who give no --holder share this lease, and none can shorten it. */
#define ANONYMOUS 1

uint64_t lease_clock(void)
{
	static int64_t shift;
	static bool known;
	struct process self;
	struct error ignored;

	if (!known && process_open(&self, getpid(), &ignored)) {
		shift = process_clock_offset(&self);
		process_close(&self);
	}
	known = true;
	return monotonic_ns() - (uint64_t)shift;
}

uint64_t lease_token(const struct request *request)
{
	return request->holder ? hash_bytes(span_of(request->holder)) : ANONYMOUS;
}

static uint64_t end_of(const struct control *control, uint64_t token)
{
	uint64_t until = 0;

	for (size_t i = 0; i < MAX_HOLDERS; i++)
		if (control->holders[i].token == token)
			until = MAX(until, control->holders[i].until);
	return until;
}

bool lease_is_held(const struct control *control, uint64_t token)
{
	return end_of(control, token) > lease_clock();
}

bool lease_set(struct control *control, uint64_t token, uint64_t until)
{
	uint64_t now = lease_clock(), others = 0;
	struct holder *vacant = NULL;

	for (struct holder *holder = control->holders; holder < control->holders + MAX_HOLDERS;
	     holder++) {
		if (holder->token == token || holder->until <= now) {
			*holder = (struct holder){ 0 };
			vacant = holder;
		}
		others = MAX(others, holder->until);
	}
	if (vacant)
		*vacant = (struct holder){ token, until };
	control->orders.until = MAX(others, vacant ? until : 0);
	if (control->orders.until)
		control->orders.flags &= ~(uint64_t)ORDER_RELEASED;
	else
		control->orders.flags |= ORDER_RELEASED;
	return vacant || !until;
}

bool lease_take(struct control *control, const struct request *request, struct error *err)
{
	uint64_t token = lease_token(request);
	uint64_t until = request->lease ? lease_clock() + request->lease : LEASE_FOREVER;

	if (!request->holder)
		until = MAX(until, end_of(control, token));
	return lease_set(control, token, until) ||
	       error_set(err, "all %d leases are taken", MAX_HOLDERS);
}

void lease_release(struct control *control, const struct request *request)
{
	if (!request->holder)
		memset(control->holders, 0, sizeof(control->holders));
	lease_set(control, lease_token(request), 0);
}
