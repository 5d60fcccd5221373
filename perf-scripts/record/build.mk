$(eval $(call program,record,$(call sources,perf-scripts/record)))
