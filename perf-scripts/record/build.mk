$(eval $(call program,record,$(call sources,perf-scripts/record)))

SOAK_WINDOWS ?= 500
.PHONY: soak
stress: soak
soak: test-programs
	PERFMAP_BUILD=$(abspath $(B)) bats tests/soak/windows.bats
	PERFMAP_BUILD=$(abspath $(B)) tests/soak/flat $(SOAK_WINDOWS)
	PERFMAP_BUILD=$(abspath $(B)) tests/soak/flat $(SOAK_WINDOWS) --via ptrace

# perfmap-record with one more runtime: a folder, and a line in a copy of each table.
RECORD_TOY := $(B)/tests/record-toy
TEST_PROGRAMS += $(RECORD_TOY)/perfmap-record

$(RECORD_TOY)/perf-scripts/record/runtimes/table.def: perf-scripts/record/runtimes/table.def
	@mkdir -p $(@D)
	{ cat $<; echo 'RUNTIME(toy_support)'; } >$@

$(RECORD_TOY)/recognise_table.c: lib/runtime/recognise_table.c
	@mkdir -p $(@D)
	sed 's/{ 0 },/{ 1 << 7, "Toy", .string = { "wind-up ", "toy" } }, &/' $< >$@

$(RECORD_TOY)/perfmap-record: perf-scripts/record/runtimes/table.c $(RECORD_TOY)/recognise_table.c \
		$(call objects,perf-scripts/record/main.c tests/workloads/record-toy/runtime.c) \
		$(B)/obj/record.a $(LIB) $(RECORD_TOY)/perf-scripts/record/runtimes/table.def
	$(LINK) -iquote $(RECORD_TOY) $(LANGUAGE) -o $@ $(filter-out %.def,$^) $(LIB_LIBS)
