#include "perf-scripts/fold/signature.h"

#include "lib/symbolize/names.h"

/* The offset of the bracket that opens the one with which the text ends, or 0. */
static size_t opening(struct span text, char open, char close)
{
	size_t at = text.size, depth = 0;

	if (!at || text.data[at - 1] != close)
		return 0;
	do {
		at--;
		depth += (text.data[at] == close) - (text.data[at] == open);
	} while (depth && at);
	return at;
}

/* Only a template's name has a return type: "void ns::f<int>". */
static struct span without_return_type(struct span name)
{
	size_t start = 0;
	int depth = 0;

	for (size_t at = 0; span_ends(name, ">") && at < name.size; at++) {
		if (!depth &&
		    span_starts(span_between(name.data + at, name.data + name.size), "operator"))
			break;
		depth += !!strchr("<([{", name.data[at]) - !!strchr(">)]}", name.data[at]);
		if (!depth && name.data[at] == ' ' && name.data[at + 1] != '<')
			start = at + 1;
	}
	span_advance(&name, start);
	return name;
}

void signature_add_name(struct text *out, struct span symbol)
{
	struct span name = symbol;
	bool is_stub = name_drop_suffix(&name, "@plt");
	const char *clone = memmem(name.data, name.size, " [clone ", strlen(" [clone "));

	if (clone)
		name = span_between(name.data, clone);
	while (name_drop_suffix(&name, " const") || name_drop_suffix(&name, " volatile") ||
	       name_drop_suffix(&name, " &") || name_drop_suffix(&name, " &&"))
		;
	name.size = opening(name, '(', ')');
	if (!name.size || span_ends(name, "operator") || name_parse(symbol).language) {
		text_add(out, symbol);
		return;
	}
	text_add(out, without_return_type(name));
	text_add(out, span_of(is_stub ? "@plt" : ""));
}
