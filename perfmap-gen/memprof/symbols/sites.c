#include "perfmap-gen/memprof/symbols/sites.h"

void sites_deinit(struct sites *sites)
{
	strset_deinit(&sites->all);
}

static struct site trace_site(const struct symtab *symtab, uint64_t number, uint64_t code)
{
	const struct trace *trace = symtab_trace(symtab, number, code);
	struct site site = { .kind = SITE_TRACE, .trace = number, .code = code, .proto = NO_PROTO };

	if (trace) {
		site.proto = trace->proto;
		site.line = trace->line;
	}
	return site;
}

/* The first sysprof announces no new function: another line betrays a new owner of the address. */
static struct site function_site(const struct symtab *symtab, uint64_t address, uint32_t first_line)
{
	struct site site = { .kind = SITE_FUNCTION, .owner = address, .line = first_line };

	site.proto = symtab_proto_at(symtab, address);
	if (site.proto != NO_PROTO &&
	    (uint32_t)symtab->protos.items[site.proto].first_line != first_line)
		site.proto = NO_PROTO;
	return site;
}

/* A sample says which function its trace began in, and only the trace's symbol at which line. */
static struct site sampled_trace_site(const struct symtab *symtab, uint64_t address,
				      uint64_t detail)
{
	struct site site = function_site(symtab, address, (uint32_t)detail);
	const struct trace *trace = symtab_trace(symtab, detail >> FIRST_LINE_BITS, 0);

	site.kind = SITE_TRACE_FUNCTION;
	site.trace = detail >> FIRST_LINE_BITS;
	if (trace && trace->proto == site.proto)
		site.line = trace->line;
	return site;
}

static struct site current_site(const struct sites *sites, const struct site_memo *memo)
{
	const struct symtab *symtab = sites->symtab;
	struct site site = { .kind = memo->kind, .owner = memo->owner, .proto = NO_PROTO };

	switch (memo->kind) {
	case SITE_INTERNAL:
		site.line = sites->splits_internal ? memo->detail : 0;
		return site;
	case SITE_LINE:
		site.proto = symtab_proto_at(symtab, memo->owner);
		site.line = memo->detail;
		return site;
	case SITE_C:
		site.name = natives_name_at(&symtab->natives, memo->owner);
		return site;
	case SITE_TRACE:
		return trace_site(symtab, memo->owner, memo->detail);
	case SITE_FUNCTION:
		return function_site(symtab, memo->owner, (uint32_t)memo->detail);
	case SITE_TRACE_FUNCTION:
		return sampled_trace_site(symtab, memo->owner, memo->detail);
	default:
		return site;
	}
}

bool sites_resolve(struct sites *sites, struct site_memo *memo, struct error *err)
{
	struct site site = current_site(sites, memo);

	if (site.kind == SITE_C && !natives_note_entry(&sites->symtab->natives, site.owner))
		return error_nomem(err);
	if (!strset_intern(&sites->all, (struct span){ (char *)&site, sizeof(site) }, &memo->site))
		return error_nomem(err);
	return !(memo->site >> SITE_BITS) ||
	       error_set(err, "over %d distinct sites: profile for a shorter time", 1 << SITE_BITS);
}
