$(eval $(call program,summary,$(call sources,perf-scripts/summary),libtraceevent))
