/*
 * A series in Pyroscope's syntax: NAME{KEY=VALUE,...}. It has no escapes, so text that the server
 * would read as something else is refused. The rules are those of its api/model/labelset and of
 * pkg/validation with the default limits.
 */
#ifndef PERFMAP_PUSH_LABELS_H
#define PERFMAP_PUSH_LABELS_H

#include "lib/base/error.h"
#include "lib/base/text.h"

bool labels_check_name(const char *name, struct error *err);

/* These add to a list of "KEY=VALUE," items. */

/* Takes the user's KEY=VALUE. */
bool labels_add(struct text *labels, const char *label, struct error *err);
/* Does nothing if the key is there already, or if the value is empty or cannot be written. */
void labels_offer(struct text *labels, const char *key, struct span value);

/* Offers the container and pod that the text of a /proc/PID/cgroup names. */
void labels_offer_cgroup(struct text *labels, struct span cgroup);

#endif
