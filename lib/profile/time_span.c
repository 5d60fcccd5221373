#include "lib/profile/time_span.h"

#include "lib/base/clock.h"
#include "lib/base/span.h"

#define SECONDS_PER_DAY 86400

static bool parse_fraction(struct span digits, uint64_t *ns)
{
	uint64_t unit = NS_PER_SECOND;

	*ns = 0;
	if (digits.size && !span_to_u64(digits, ns))
		return false;
	for (size_t digit = 0; digit < digits.size; digit++)
		unit /= 10;
	*ns *= unit;
	return unit > 0;
}

/* Not through a double, which cannot hold the nanoseconds of a machine that has run for months. */
static bool parse_seconds(struct span word, uint64_t *ns)
{
	uint64_t seconds;

	if (!span_to_u64(span_cut(&word, '.'), &seconds) || seconds >= UINT64_MAX / NS_PER_SECOND ||
	    !parse_fraction(word, ns))
		return false;
	*ns += seconds * NS_PER_SECOND;
	return true;
}

/* Returns what follows ":SS[.FRACTION]", or NULL. */
static const char *parse_second(const char *text, struct moment *out)
{
	const char *rest = strptime(text, ":%S", &out->wall);
	struct span digits;

	if (!rest || *rest != '.')
		return rest;
	digits = (struct span){ rest + 1, strspn(rest + 1, "0123456789") };
	return parse_fraction(digits, &out->ns) ? digits.data + digits.size : NULL;
}

/* [YYYY-MM-DD[T| ]]HH:MM[:SS[.FRACTION]][Z] */
static bool parse_wall(struct span word, struct moment *out)
{
	AUTO_FREE char *text = strndup(word.data, word.size);
	const char *rest = text ? strptime(text, "%Y-%m-%d", &out->wall) : NULL;

	out->kind = rest ? MOMENT_DATED : MOMENT_DAILY;
	rest = rest ? rest + (*rest == 'T') : text;
	if (rest)
		rest = strptime(rest, " %H:%M", &out->wall);
	if (rest && *rest == ':')
		rest = parse_second(rest, out);
	out->is_utc = rest && *rest == 'Z';
	return rest && !rest[out->is_utc];
}

static bool parse_moment(struct span word, struct moment *out)
{
	*out = (struct moment){ .kind = word.size ? MOMENT_PERF : MOMENT_OPEN };
	if (!word.size)
		return true;
	return memchr(word.data, ':', word.size) ? parse_wall(word, out)
						 : parse_seconds(word, &out->ns);
}

/* Seconds since the epoch. A time of day is taken on the day that `day` falls on. */
static time_t wall_seconds(const struct moment *moment, time_t day)
{
	struct tm parts = moment->wall;

	if (moment->kind == MOMENT_DAILY) {
		(moment->is_utc ? gmtime_r : localtime_r)(&day, &parts);
		parts.tm_hour = moment->wall.tm_hour;
		parts.tm_min = moment->wall.tm_min;
		parts.tm_sec = moment->wall.tm_sec;
	}
	parts.tm_isdst = -1;
	return moment->is_utc ? timegm(&parts) : mktime(&parts);
}

static bool is_wall(const struct moment *moment)
{
	return moment->kind >= MOMENT_DAILY;
}

bool time_span_parse(struct time_span *span, const char *text, struct error *err)
{
	struct span rest = span_of(text), first = span_cut(&rest, ',');
	const struct moment *start = &span->start, *end = &span->end;

	if (!parse_moment(span_trim(first), &span->start) ||
	    !parse_moment(span_trim(rest), &span->end) ||
	    (start->kind && end->kind && is_wall(start) != is_wall(end)))
		return error_set(err,
				 "'%s' is not START,END: give 03:10,03:12, 2026-03-01T03:10,03:12, "
				 "or seconds as perf script prints them",
				 text);
	if ((end->kind == MOMENT_PERF && start->ns > end->ns) ||
	    (start->kind == MOMENT_DATED && end->kind == MOMENT_DATED &&
	     wall_seconds(start, 0) + (start->ns > end->ns) > wall_seconds(end, 0)))
		return error_set(err, "'%s' ends before it starts", text);
	return true;
}

/* The first time at which a moment comes, from `earliest` on. */
static time_t next_time(const struct moment *moment, time_t earliest)
{
	time_t today = wall_seconds(moment, earliest);

	return today >= earliest ? today : wall_seconds(moment, earliest + SECONDS_PER_DAY);
}

static uint64_t to_recording(time_t wall, uint64_t fraction, uint64_t to_wall)
{
	uint64_t ns;

	if (__builtin_mul_overflow(MAX(wall, 0), NS_PER_SECOND, &ns) ||
	    __builtin_add_overflow(ns, fraction, &ns))
		return UINT64_MAX;
	return ns > to_wall ? ns - to_wall : 0;
}

bool time_span_locate(const struct time_span *span, uint64_t first, const uint64_t *to_wall,
		      struct time_range *out, struct error *err)
{
	const struct moment *start = &span->start, *end = &span->end;
	time_t now, from, to;

	*out = (struct time_range){ start->ns, end->kind ? end->ns : UINT64_MAX };
	if (!is_wall(start) && !is_wall(end))
		return true;
	if (!to_wall) {
		error_set(err, "it does not tell the time of day: it was recorded without -k");
		return error_hint(err, "give the span in seconds, as perf script prints them");
	}
	now = (time_t)((first + *to_wall) / NS_PER_SECOND);
	from = wall_seconds(start, now);
	to = wall_seconds(end, now);
	if (start->kind == MOMENT_DATED) {
		to = next_time(end, from);
	} else if (start->kind && end->kind) {
		to = next_time(end, now);
		from = next_time(start, to - SECONDS_PER_DAY + 1);
	}
	if (start->kind)
		out->from = to_recording(from, start->ns, *to_wall);
	if (end->kind)
		out->to = to_recording(to, end->ns, *to_wall);
	return true;
}
