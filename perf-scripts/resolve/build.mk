$(eval $(call program,resolve,$(call sources,perf-scripts/resolve)))
