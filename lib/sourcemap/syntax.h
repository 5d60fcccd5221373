/*
 * Just enough JavaScript to get from a function to the identifier that names it, and back.
 *
 * V8 places a function at the parenthesis before its parameters, or at the start of an arrow
 * function. A source map has the original name at the identifier, and the name that it has at V8's
 * place may be a parameter's. Places are offsets in `text`, and words are spans of it.
 */
#ifndef PERFMAP_SOURCEMAP_SYNTAX_H
#define PERFMAP_SOURCEMAP_SYNTAX_H

#include "lib/base/span.h"

/* Whether a function of this name could be there. If not, the script has changed since it ran. */
bool js_is_function_at(struct span text, size_t place, struct span name);

/* Whether no statement or block begins or ends between the two places. */
bool js_in_one_statement(struct span text, size_t from, size_t to);

/* The identifier `name` in the head of the function at `place`, or of its class. Empty if none. */
struct span js_name_before(struct span text, size_t place, struct span name);

/* The identifier before `member`, as `a` in `a.b` and in `a.prototype.b`. Empty if none. */
struct span js_owner_of(struct span text, struct span member);

/* Where the head of a nameless function begins: at `async` or `function`, or else at `place`. */
size_t js_head_start(struct span text, size_t place);

/* NAME, if `place` is at the start of `function NAME`, with or without `async`. Else empty. */
struct span js_declared_name(struct span text, size_t place);

/* Finds the next function that `name` names in `text`, from `*from` on, and moves that past it. */
bool js_next_function(struct span text, struct span name, size_t *from, size_t *place);

#endif
