#include "lib/sourcemap/syntax.h"

#include <ctype.h>

/* Bounds on how far to look, so that no script can make the search slow. */
#define HEAD_SIZE_MAX 1024
#define CLASS_SIZE_MAX (256 * KIB)

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte == '#' ||
	       (byte & 0x80);
}

static struct span after(struct span text, size_t place)
{
	return (struct span){ text.data + place, MIN(text.size - place, HEAD_SIZE_MAX) };
}

static struct span before(struct span text, size_t place)
{
	return span_between(text.data + place - MIN(place, HEAD_SIZE_MAX), text.data + place);
}

static size_t place_of(struct span text, struct span piece)
{
	return (size_t)(piece.data - text.data);
}

static void skip_space(struct span *rest)
{
	while (rest->size && isspace((unsigned char)*rest->data))
		span_advance(rest, 1);
}

static bool take(struct span *rest, const char *punctuation)
{
	skip_space(rest);
	return span_skip(rest, punctuation);
}

static struct span take_word(struct span *rest)
{
	const char *start;

	skip_space(rest);
	for (start = rest->data; rest->size && is_word_byte(*rest->data);)
		span_advance(rest, 1);
	return span_between(start, rest->data);
}

static bool take_keyword(struct span *rest, const char *keyword)
{
	struct span ahead = *rest;

	if (!span_is(take_word(&ahead), keyword))
		return false;
	*rest = ahead;
	return true;
}

static bool take_parameters(struct span *rest)
{
	size_t depth = take(rest, "(");

	if (!depth)
		return false;
	for (; depth && rest->size; span_advance(rest, 1))
		depth = depth + (*rest->data == '(') - (*rest->data == ')');
	return !depth;
}

/* Drops spaces and any of `punctuation` from the end, then takes the word that ends there. */
static struct span take_last_word(struct span *rest, const char *punctuation)
{
	const char *end;

	while (rest->size && (isspace((unsigned char)rest->data[rest->size - 1]) ||
			      strchr(punctuation, rest->data[rest->size - 1])))
		rest->size--;
	for (end = rest->data + rest->size; rest->size && is_word_byte(rest->data[rest->size - 1]);)
		rest->size--;
	return span_between(rest->data + rest->size, end);
}

static bool is_arrow(struct span rest)
{
	take_keyword(&rest, "async");
	return (take_parameters(&rest) || take_word(&rest).size) && take(&rest, "=>");
}

/* A name that is computed, quoted or written with escapes cannot be compared. */
static bool may_be_named(struct span text, size_t parameters, struct span name)
{
	struct span head = before(text, parameters), word = take_last_word(&head, "");

	return !word.size || span_equal(word, name) || span_is(word, "function") ||
	       span_is(word, "constructor") || span_ends(head, "\\");
}

bool js_is_function_at(struct span text, size_t place, struct span name)
{
	struct span rest = after(text, place);

	if (span_starts(rest, "("))
		return is_arrow(rest) || may_be_named(text, place, name);
	if (!rest.size || !is_word_byte(*rest.data) || (place && is_word_byte(rest.data[-1])))
		return false;
	return is_arrow(rest) || take_keyword(&rest, "async") || take_keyword(&rest, "class");
}

bool js_in_one_statement(struct span text, size_t from, size_t to)
{
	while (from < to && !strchr(";{}", text.data[from]))
		from++;
	return from >= to;
}

/* `class NAME` or `NAME = class`, whichever this `class` keyword is part of. */
static struct span class_name(struct span text, size_t keyword)
{
	struct span head = before(text, keyword), rest = after(text, keyword), own;

	if ((keyword && is_word_byte(text.data[keyword - 1])) || !take_keyword(&rest, "class"))
		return (struct span){ 0 };
	own = take_word(&rest);
	return own.size && !span_is(own, "extends") ? own : take_last_word(&head, "=:");
}

static struct span class_name_before(struct span text, size_t place, struct span name)
{
	for (size_t at = place; at > 0 && place - at < CLASS_SIZE_MAX; at--)
		if (text.data[at - 1] == 'c' && span_equal(class_name(text, at - 1), name))
			return class_name(text, at - 1);
	return (struct span){ 0 };
}

/* V8 also names the functions in `NAME = a || function` and `NAME = a ? b : function`. */
static struct span assigned_name(struct span text, size_t place, struct span name)
{
	struct span head = before(text, place);

	for (; head.size && !strchr(";,{}", head.data[head.size - 1]); head.size--) {
		struct span target = head, word;

		if (!span_ends(head, "="))
			continue;
		target.size--;
		word = take_last_word(&target, "");
		if (span_equal(word, name))
			return word;
	}
	return (struct span){ 0 };
}

struct span js_name_before(struct span text, size_t place, struct span name)
{
	struct span head = before(text, place), word = class_name(text, place);

	if (!word.size)
		word = take_last_word(&head, "=:*(");
	if (span_is(word, "constructor"))
		return class_name_before(text, place, name);
	while (span_is(word, "function") || span_is(word, "async"))
		word = take_last_word(&head, "=:(");
	return span_equal(word, name) ? word : assigned_name(text, place, name);
}

struct span js_owner_of(struct span text, struct span member)
{
	struct span head = before(text, place_of(text, member)), word = { 0 };

	while (span_ends(head, ".") && (!word.size || span_is(word, "prototype")))
		word = take_last_word(&head, ".");
	return word;
}

size_t js_head_start(struct span text, size_t place)
{
	struct span head = before(text, place), word = take_last_word(&head, "*");

	if (!span_is(word, "function"))
		return place;
	place = place_of(text, word);
	word = take_last_word(&head, "");
	return span_is(word, "async") ? place_of(text, word) : place;
}

struct span js_declared_name(struct span text, size_t place)
{
	struct span rest = after(text, place);

	take_keyword(&rest, "async");
	if (!take_keyword(&rest, "function"))
		return (struct span){ 0 };
	take(&rest, "*");
	return take_word(&rest);
}

/* What follows `NAME =` or `NAME:`. A function with a name of its own goes by that one. */
static const char *function_value(struct span rest)
{
	const char *start;

	skip_space(&rest);
	start = rest.data;
	if (is_arrow(rest) || take_keyword(&rest, "class"))
		return start;
	take_keyword(&rest, "async");
	if (!take_keyword(&rest, "function"))
		return NULL;
	take(&rest, "*");
	return take(&rest, "(") ? rest.data - 1 : NULL;
}

/* The same, or a function among the alternatives of `||` and `?:`. */
static const char *assigned_function(struct span rest)
{
	const char *function = function_value(rest);

	while (!function && rest.size && !strchr(";,{}", *rest.data)) {
		span_advance(&rest, 1);
		if (strchr("|?:", rest.data[-1]))
			function = function_value(rest);
	}
	return function;
}

/* Where V8 would place the function that this word names, or NULL if it names none. */
static const char *function_named_by(struct span text, struct span word)
{
	struct span head = before(text, place_of(text, word));
	struct span rest = after(text, place_of(text, word) + word.size);
	struct span keyword = take_last_word(&head, "");
	const char *parameters;

	if (span_is(keyword, "class"))
		return keyword.data;
	if (take(&rest, ":"))
		return function_value(rest);
	if (take(&rest, "="))
		return span_starts(rest, "=") || span_starts(rest, ">") ? NULL
									: assigned_function(rest);
	parameters = rest.data;
	return take_parameters(&rest) && take(&rest, "{") ? parameters : NULL;
}

bool js_next_function(struct span text, struct span name, size_t *from, size_t *place)
{
	const char *found, *function;

	while (name.size &&
	       (found = memmem(text.data + *from, text.size - *from, name.data, name.size))) {
		*from = (size_t)(found - text.data) + name.size;
		if ((found > text.data && is_word_byte(found[-1])) ||
		    (*from < text.size && is_word_byte(text.data[*from])))
			continue;
		function = function_named_by(text, (struct span){ found, name.size });
		if (function) {
			*place = (size_t)(function - text.data);
			return true;
		}
	}
	return false;
}
