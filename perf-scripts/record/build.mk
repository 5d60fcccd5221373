$(eval $(call program,record,$(call sources,perf-scripts/record)))

SOAK_WINDOWS ?= 500
.PHONY: soak
stress: soak
soak: all
	PERFMAP_BUILD=$(abspath $(B)) tests/soak/windows $(SOAK_WINDOWS)
	PERFMAP_BUILD=$(abspath $(B)) tests/soak/windows $(SOAK_WINDOWS) --via ptrace
