$(eval $(call program,record,$(wildcard perf-scripts/record/*.c)))
