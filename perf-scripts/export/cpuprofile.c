/*
 * The Profiler.Profile of the Chrome DevTools protocol: a tree of calls, and for each sample its
 * node and the microseconds since the last. A sample lasts until the next, so idle time needs
 * samples of its own.
 */
#include "lib/cli/message.h"
#include "lib/profile/json.h"
#include "perf-scripts/export/formats.h"

#include <inttypes.h>

#define NS_PER_US 1000

/* Nodes' ids are their indexes plus one. */
enum {
	NODE_ROOT,
	NODE_IDLE
};

struct node {
	const struct function *function;    /* NULL for those two */
	uint32_t first_child, next_sibling; /* 0 for none, since the root is no one's child */
	uint32_t first_line;		    /* in `lines`, plus one */
	uint64_t hits;
};

struct line {
	uint32_t line, next;
	uint64_t hits;
};

struct tree {
	struct profile *profile;
	VEC(struct node) nodes;
	VEC(struct line) lines;
	struct u64map children;	    /* from a node and a function */
	struct u64map line_numbers; /* from a node and a line, to the index in `lines` plus one */
	struct u64map leaves;	    /* from a stack to its node, and its line's index plus one */
	struct u64map scripts;	    /* from a file to its script's id */
	VEC(char *) call_frames;    /* the JSON of each function, once it is made */
	struct text samples, deltas;
	uint64_t last_us;
};

static void tree_deinit(struct tree *tree)
{
	vec_deinit(&tree->nodes);
	vec_deinit(&tree->lines);
	u64map_deinit(&tree->children);
	u64map_deinit(&tree->line_numbers);
	u64map_deinit(&tree->leaves);
	u64map_deinit(&tree->scripts);
	vec_for_each(json, &tree->call_frames)
		free(*json);
	vec_deinit(&tree->call_frames);
	text_deinit(&tree->samples);
	text_deinit(&tree->deltas);
}

/* printf() would take most of the export's time. */
static void add_number(struct text *out, const char *before, uint64_t number)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	text_add(out, span_of(before));
	text_add(out, span_between(first, end));
}

static bool descend(struct tree *tree, uint32_t *node, const struct function *function)
{
	uint64_t *child = u64map_entry(&tree->children, (uint64_t)*node << 32 | function->id);
	const struct node fresh = { function,
				    .next_sibling = tree->nodes.items[*node].first_child };

	if (!child || (!*child && !vec_push(&tree->nodes, fresh)))
		return false;
	if (!*child)
		*child = tree->nodes.items[*node].first_child = (uint32_t)tree->nodes.count - 1;
	*node = (uint32_t)*child;
	return true;
}

/* Gives the index plus one of the node's entry for a line, or 0 when memory runs out. */
static uint64_t line_of(struct tree *tree, uint32_t node, uint32_t line)
{
	uint64_t *number = u64map_entry(&tree->line_numbers, (uint64_t)node << 32 | line);
	uint32_t *first = &tree->nodes.items[node].first_line;

	if (number && !*number && vec_push(&tree->lines, (struct line){ line, *first, 0 }))
		*number = *first = (uint32_t)tree->lines.count;
	return number ? *number : 0;
}

/* The node in the low half and the line in the high one, or 0 when memory runs out. */
static uint64_t place_stack(struct tree *tree, uint32_t id, enum view view)
{
	const struct frame *frame = NULL;
	uint32_t node = NODE_ROOT;
	struct profile_stack stack;
	uint64_t line;

	if (!profile_view(tree->profile, id, view, &id))
		return 0;
	stack = profile_stack(tree->profile, id);
	for (size_t i = 0; i < stack.depth; i++) {
		frame = tree->profile->frames.items[stack.frames[i]];
		if (!descend(tree, &node, frame->function))
			return 0;
	}
	if (!frame || !frame->line)
		return node;
	line = line_of(tree, node, frame->line);
	return line ? line << 32 | node : 0;
}

static void add_sample(struct tree *tree, uint32_t node, uint64_t time)
{
	uint64_t us = MAX((time - tree->profile->start) / NS_PER_US, tree->last_us);

	tree->nodes.items[node].hits++;
	add_number(&tree->deltas, tree->samples.size ? "," : "", us - tree->last_us);
	add_number(&tree->samples, tree->samples.size ? "," : "", node + 1);
	tree->last_us = us;
}

static bool add_samples(struct tree *tree, uint32_t thread, enum view view)
{
	const struct profile *profile = tree->profile;
	uint64_t busy_until = profile->start;

	vec_for_each(sample, &profile->samples) {
		uint64_t *leaf;

		if (sample->thread != thread)
			continue;
		leaf = u64map_entry(&tree->leaves, sample->stack);
		if (!leaf || (!*leaf && !(*leaf = place_stack(tree, sample->stack, view))))
			return false;
		/* A sample that is less than half an interval late is jitter, not a gap. */
		if (sample->time > busy_until + profile->interval / 2)
			add_sample(tree, NODE_IDLE, busy_until);
		add_sample(tree, (uint32_t)*leaf, sample->time);
		if (*leaf >> 32)
			tree->lines.items[(*leaf >> 32) - 1].hits++;
		busy_until = sample->time +
			     (profile->measure == MEASURE_CPU ? profile->interval : sample->weight);
	}
	add_sample(tree, NODE_IDLE, busy_until);
	return true;
}

/* Lines and columns count from 0 here, and -1 is none. */
static char *make_call_frame(struct span name, struct span url, uint64_t script, uint32_t line,
			     uint32_t column)
{
	json_auto_t *json = json_pack("{so so so sI sI}", "functionName", json_printable(name),
				      "scriptId", json_sprintf("%" PRIu64, script), "url",
				      json_printable(url), "lineNumber", (json_int_t)line - 1,
				      "columnNumber", (json_int_t)(line ? MAX(column, 1) : 0) - 1);

	return json_dumps(json, JSON_COMPACT);
}

static char *call_frame_of(struct tree *tree, const struct function *function)
{
	CLEANUP(text_deinit) struct text url = { 0 };
	uint64_t *script;

	if (!function->language || !function->file.size)
		return make_call_frame(function->language ? function->bare : function->name,
				       span_of(""), 0, 0, 0);
	script = u64map_entry(&tree->scripts, (uintptr_t)function->file.data);
	if (!script)
		return NULL;
	if (!*script)
		*script = tree->scripts.count;
	if (*function->file.data == '/')
		text_printf(&url, "file://");
	for (const char *at = function->file.data; *at; at++)
		text_printf(&url,
			    *function->file.data == '/' && strchr(" #%?", *at) ? "%%%02X" : "%c",
			    *at);
	return url.failed ? NULL
			  : make_call_frame(function->bare, text_span(&url), *script,
					    function->line, function->column);
}

/* `call_frames` has the root's and the idle node's first, then each function's. */
static bool add_node(struct text *out, struct tree *tree, uint32_t index)
{
	const struct node *node = &tree->nodes.items[index];
	char **json = &tree->call_frames.items[node->function ? node->function->id + 2 : index];
	const char *before = ",\"children\":[";

	if (!*json)
		*json = node->function ? call_frame_of(tree, node->function)
				       : make_call_frame(span_of(index ? "(idle)" : "(root)"),
							 span_of(""), 0, 0, 0);
	if (!*json)
		return false;
	add_number(out, index ? ",\n{\"id\":" : "{\"nodes\":[{\"id\":", index + 1);
	text_add(out, span_of(",\"callFrame\":"));
	text_add(out, span_of(*json));
	add_number(out, ",\"hitCount\":", node->hits);
	for (uint32_t at = node->first_child; at;
	     at = tree->nodes.items[at].next_sibling, before = ",")
		add_number(out, before, at + 1);
	text_add(out, span_of(node->first_child ? "]" : ""));
	before = ",\"positionTicks\":[{\"line\":";
	for (uint32_t at = node->first_line; at;
	     at = tree->lines.items[at - 1].next, before = "},{\"line\":") {
		add_number(out, before, tree->lines.items[at - 1].line);
		add_number(out, ",\"ticks\":", tree->lines.items[at - 1].hits);
	}
	text_add(out, span_of(node->first_line ? "}]}" : "}"));
	return !out->failed;
}

static bool write_tree(struct tree *tree, FILE *out)
{
	const struct profile *profile = tree->profile;
	uint64_t start = profile->start / NS_PER_US;
	CLEANUP(text_deinit) struct text text = { 0 };

	while (tree->call_frames.count < profile->functions.count + 2)
		if (!vec_push(&tree->call_frames, NULL))
			return false;
	for (uint32_t index = 0; index < tree->nodes.count; index++) {
		text_truncate(&text, 0);
		if (!add_node(&text, tree, index))
			return false;
		fwrite(text.data, 1, text.size, out);
	}
	fprintf(out,
		"],\n\"startTime\":%" PRIu64 ",\"endTime\":%" PRIu64
		",\n\"samples\":[%s],\n\"timeDeltas\":[%s]}\n",
		start, start + MAX((profile->end - profile->start) / NS_PER_US, tree->last_us),
		text_string(&tree->samples), text_string(&tree->deltas));
	return !tree->samples.failed && !tree->deltas.failed;
}

/* Off the CPU, idle threads weigh the most, so there it is the one that waited most often. */
static uint32_t choose_thread(const struct profile *profile)
{
	AUTO_FREE size_t *counts = calloc(profile->threads.count + 1, sizeof(*counts));
	uint32_t best = 0;

	for (size_t i = 0; counts && i < profile->samples.count; i++)
		if (++counts[profile->samples.items[i].thread] > counts[best])
			best = profile->samples.items[i].thread;
	if (profile->threads.count > 1)
		cli_say("this is thread %" PRId32
			" (%s), the busiest of %zu; --tid chooses another",
			(int32_t)profile->threads.items[best].tid,
			profile->threads.items[best].name, profile->threads.count);
	return best;
}

bool cpuprofile_write(struct profile *profile, enum view view, FILE *out, struct error *err)
{
	CLEANUP(tree_deinit) struct tree tree = { .profile = profile };

	if (profile->samples.count && profile->measure != MEASURE_CPU &&
	    profile->measure != MEASURE_OFF_CPU) {
		error_set(err, "a cpuprofile holds time, which the event %s does not measure",
			  profile->event);
		return error_hint(err, "any weight fits: perfmap-export --format pprof");
	}
	return (vec_push(&tree.nodes, (struct node){ .first_child = NODE_IDLE }) &&
		vec_push(&tree.nodes, (struct node){ 0 }) &&
		add_samples(&tree, choose_thread(profile), view) && write_tree(&tree, out)) ||
	       error_nomem(err);
}
