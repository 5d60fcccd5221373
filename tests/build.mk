UNIT_TESTS := $(patsubst tests/unit/%.c,$(B)/tests/unit/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

# The tool that a test program belongs to: resolve for resolve_unwind, none for timeline.
tool_of = $(filter $(TOOLS),$(firstword $(subst _, ,$1)))
archive_of = $(addprefix $(B)/obj/,$(addsuffix .a,$(call tool_of,$1)))

$(B)/tests/unit/%: $(B)/obj/tests/unit/%.o $$(call archive_of,$$*) $(LIB)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS_$(call tool_of,$*)) $(LIB_LIBS)

$(B)/tests/fuzz/%: $(B)/obj/tests/fuzz/%.o $$(call archive_of,$$*) $(LIB)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS_$(call tool_of,$*)) $(LIB_LIBS)

.PHONY: test-programs fuzzers
test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)

check:
	$(MAKE) $(JOBS) test-programs
	PERFMAP_BUILD=$(abspath $(B)) tests/run

# The tests that need no live process.
check-files: test-programs
	PERFMAP_BUILD=$(abspath $(B)) tests/run --filter-tags file

check-sanitized:
	PERFMAP_SANITIZED=1 $(MAKE) $(JOBS) B=$(B)/sanitized CFLAGS='-O1 -g1' \
		INSTRUMENT='$(SANITIZERS)' check-files

fuzzers:
	$(MAKE) $(JOBS) B=$(B)/fuzz CC=$(CLANG) CFLAGS='-O1 -g' \
		INSTRUMENT='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(B)/fuzz/tests/fuzz/%)

FUZZ_SECONDS ?= 60
fuzz: all fuzzers
	PERFMAP_BUILD=$(abspath $(B)) tests/fuzz/run $(FUZZ_SECONDS) $(FUZZERS)

BENCHES ?= $(patsubst tests/bench/%.sh,%,$(wildcard tests/bench/*.sh))
bench: test-programs
	@status=0; for bench in $(BENCHES); do \
		echo "== $$bench"; PERFMAP_BUILD=$(abspath $(B)) tests/bench/$$bench.sh || status=1; \
	done; exit $$status
