$(eval $(call program,resolve,$(call sources,perf-scripts/resolve)))

# perfmap-resolve with one more runtime: a folder, and a line in a copy of the table.
TOY := $(B)/tests/resolve-toy
TOY_TABLE := $(TOY)/lib/symbolize/runtimes/table.def
TEST_PROGRAMS += $(TOY)/perfmap-resolve

$(TOY_TABLE): lib/symbolize/runtimes/table.def
	@mkdir -p $(@D)
	{ cat $<; echo 'SPELLING(toy_spelling) RUNTIME(toy_runtime)'; } >$@

$(TOY)/%.o: lib/symbolize/%.c $(TOY_TABLE) $(B)/obj/lib/symbolize/%.o
	$(CC) -iquote $(TOY) $(ALL_CFLAGS) -c -o $@ $<

$(TOY)/perfmap-resolve: $(TOY)/runtime.o $(TOY)/names.o $(B)/obj/resolve.a $(LIB) \
		$(call objects,perf-scripts/resolve/main.c tests/workloads/resolve-toy/runtime.c)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LIB_LIBS)
