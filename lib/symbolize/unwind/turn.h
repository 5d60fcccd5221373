/*
 * Tells one turn of an event loop from the next, which names alone cannot: many short turns in one
 * function look like one long turn. The stack above the outermost script frame holds the callback's
 * arguments and the loop's time, so it is constant within a turn and seldom the same in two.
 */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_TURN_H
#define PERFMAP_SYMBOLIZE_UNWIND_TURN_H

#include "lib/symbolize/unwind/walk.h"

/* By the exported functions of Node, libuv, nginx, Redis, HAProxy and libevent. */
bool function_is_loop(const struct function *function);

/* From 1 to 255, or 0 if unknown or under no loop. Uses walk->turn if set, and else the dump. */
uint8_t turn_of_walk(const struct walk *walk);

#endif
