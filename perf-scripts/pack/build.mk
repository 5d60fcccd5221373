$(eval $(call program,pack,$(call sources,perf-scripts/pack)))
