# Each of these stands in for code that a build has to do without.
INJECT_STAND_INS := inject/inspector/route_absent.c inject/unsupported.c
INJECT_INSPECTOR := inject/inspector/route.c inject/inspector/devtools.c
INJECT_CPU := $(if $(filter x86_64,$(ARCH)),x86_64,$(if $(filter aarch64,$(ARCH)),arm64))
INJECT_SOURCES := $(filter-out $(INJECT_STAND_INS) $(INJECT_INSPECTOR) inject/agent/% \
	$(wildcard inject/ptrace/*/*.c),$(call sources,inject)) inject/ptrace/$(INJECT_CPU)/call.c
AGENT := $(B)/obj/inject/agent.so

ifeq ($(INJECT_CPU),)
$(eval $(call program,inject,inject/main.c inject/unsupported.c $(call sources,inject/limits) inject/checks/seccomp_filter.c))
else ifdef NO_WSLAY
$(eval $(call program,inject,$(INJECT_SOURCES) inject/inspector/route_absent.c))
else
$(eval $(call program,inject,$(INJECT_SOURCES) $(INJECT_INSPECTOR),jansson))
LIBS_inject += -lwslay
endif

# The agent runs on whichever libc the target has, so it names none, and is built without the
# hardening and instrumentation that would tie it to ours. The linker keeps only what it uses of lib/.
AGENT_SOURCES := $(call sources,inject/agent inject/limits lib/base lib/v8) inject/exports.c \
	$(addprefix lib/,map/journal.c map/map.c sourcemap/strip.c sourcemap/url.c sourcemap/vlq.c)
AGENT_CFLAGS := -O2 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fno-omit-frame-pointer -fno-stack-protector -U_FORTIFY_SOURCE
# By default, atomic operations on arm64 call into libgcc.
AGENT_CFLAGS += $(if $(filter arm64,$(INJECT_CPU)),-mno-outline-atomics)

$(B)/obj/agent/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(AGENT_CFLAGS) -MMD -MP -c -o $@ $<

$(AGENT): $(patsubst %.c,$(B)/obj/agent/%.o,$(AGENT_SOURCES))
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -o $@ $^ \
		-Wl,--gc-sections,--build-id,--hash-style=both,-z,now,-z,relro,-z,nodelete,-z,noexecstack

$(B)/obj/inject/embedded.o: $(AGENT) $(wildcard inject/*/*.js)
$(B)/obj/inject/embedded.o: private ALL_CFLAGS += -Wa,-I$(dir $(AGENT)) -fno-lto

TEST_PROGRAMS += $(addprefix $(B)/tests/,confine fake-node-glibc)
ifeq ($(ARCH),x86_64)
TEST_PROGRAMS += $(B)/tests/fake-node-musl
endif

$(B)/tests/confine: tests/workloads/confine.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $<

FAKE_NODE_FLAGS := $(LANGUAGE) $(WARNINGS) -O2 -pthread -rdynamic

$(B)/tests/fake-node-glibc: tests/workloads/fake_node.c
	@mkdir -p $(@D)
	$(CC) $(FAKE_NODE_FLAGS) -o $@ $<

$(B)/tests/fake-node-musl: tests/workloads/fake_node.c
	@mkdir -p $(@D)
	musl-gcc $(FAKE_NODE_FLAGS) -o $@ $<

STRESS_CYCLES ?= 1000
STRESS_KILLS ?= 300
STRESS_REPEATS ?= 20
.PHONY: stress
stress: $(B)/bin/perfmap-inject $(B)/tests/fake-node-glibc
	PERFMAP_BUILD=$(abspath $(B)) bats tests/stress/limits.bats
	PERFMAP_BUILD=$(abspath $(B)) tests/stress/repeat $(STRESS_REPEATS)
	PERFMAP_BUILD=$(abspath $(B)) tests/stress/run $(STRESS_CYCLES) $(STRESS_KILLS)

tidy/inject/ptrace/arm64/call.c: TIDY_FLAGS = --target=aarch64-linux-gnu \
	-isystem /usr/aarch64-linux-gnu/include
