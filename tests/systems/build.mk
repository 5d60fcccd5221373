# docs/systems.md describes these targets.

KERNELS ?= 6.1 6.12
NEWER_PERFS ?= perf-trixie perf-sid
RUNTIMES := $(or $(PERFMAP_RUNTIMES),/opt/perfmap-runtimes)
SYSTEMS_BATS := bats --tap --timing --print-output-on-failure
# $(call in_guest,BUILD,OPTIONS OF GUEST) goes before the options and files of bats.
in_guest = PERFMAP_BUILD=$(abspath $1) tests/systems/guest -t 3600 $2 $(SYSTEMS_BATS)

.PHONY: check-guest check-systems check-kernels check-perfs check-arm64-guest clang-19 arm64-fixture

check-guest: all
	$(call in_guest,$(B),-k 6.1 -t 600) --filter-tags quick tests/systems

check-systems:
	$(MAKE) $(JOBS) test-programs
	$(MAKE) -j1 -k check-kernels check-perfs check-arm64-guest

clang-19:
	packaging/need clang-19
	$(MAKE) $(JOBS) B=$(B)/clang-19 CLANG=clang-19 all

check-kernels: $(KERNELS:%=check-kernel/%)
check-kernel/%: test-programs clang-19
	$(call in_guest,$(B),-k $*) tests/systems
	$(call in_guest,$(B)/clang-19,-k $*) tests/systems/walkers.bats

check-perfs: test-programs $(NEWER_PERFS:%=check-perf/%)
	tests/systems/fetch perf-trixie perf-sid node-sid
	PERFMAP_BUILD=$(abspath $(B)) $(SYSTEMS_BATS) tests/systems/userlands

# The tests read stacks with `perf script`, which perf 7 makes slow unless it is set to use libdw.
check-perf/%: test-programs
	tests/systems/fetch $*
	mkdir -p $(B)/$* && ln -sf $(RUNTIMES)/$*/bin/perf $(B)/$*
	export PERFMAP_BUILD=$(abspath $(B)) PATH="$(abspath $(B))/$*:$$PATH" \
		PERF_CONFIG=$(abspath tests/systems/userlands/perfconfig) && \
	$(SYSTEMS_BATS) --filter-tags file tests && \
	$(SYSTEMS_BATS) --filter-tags '!file' tests/record*.bats

check-arm64-guest: arm64
	$(call in_guest,$(B)/arm64,-a arm64) tests/systems tests/systems/arm64

ARM64_FIXTURE := $(abspath $(B))/arm64/fixture
arm64-fixture:
	packaging/need gcc-aarch64-linux-gnu
	mkdir -p $(ARM64_FIXTURE)
	aarch64-linux-gnu-gcc -O2 -static -nostdlib -fasynchronous-unwind-tables \
		-mbranch-protection=pac-ret -Wl,--build-id,-z,max-page-size=4096 \
		-o $(ARM64_FIXTURE)/frames tests/workloads/arm64/frames.c
	GUEST_CPU=max,pauth-impdef=on,sve=off tests/systems/guest -a arm64 -o $(ARM64_FIXTURE) \
		sh -ec 'cp $(ARM64_FIXTURE)/frames /tmp; cd /tmp; for graph in dwarf,6144 fp; do \
			perf record -q -e cpu-clock:u -F 499 --no-bpf-event --buildid-mmap \
				--call-graph $$graph -o $${graph%,*}.data ./frames; \
		done; cp *.data $(ARM64_FIXTURE)'
	mkdir -p tests/fixtures/arm64
	tar -cJf tests/fixtures/arm64/frames.tar.xz -C $(ARM64_FIXTURE) frames dwarf.data fp.data

tidy/tests/workloads/arm64/frames.c: TIDY_FLAGS = --target=aarch64-linux-gnu -Wno-unknown-attributes
