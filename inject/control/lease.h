/* Who wants logging, and until when. The agent logs while any lease lasts. */
#ifndef PERFMAP_INJECT_CONTROL_LEASE_H
#define PERFMAP_INJECT_CONTROL_LEASE_H

#include "inject/control/protocol.h"
#include "inject/request.h"

/* The machine's CLOCK_MONOTONIC, by which leases end. */
uint64_t lease_clock(void);

/* The token of the lease that the request asks for. */
uint64_t lease_token(const struct request *request);

bool lease_is_held(const struct control *control, uint64_t token);
/* An `until` of 0 ends the lease. False if too many are held. */
bool lease_set(struct control *control, uint64_t token, uint64_t until);
/* Takes or renews the lease that the request asks for. */
bool lease_take(struct control *control, const struct request *request, struct error *err);
/* Ends the request's lease if it names a holder, and else all. */
void lease_release(struct control *control, const struct request *request);

#endif
