$(eval $(call program,merge,$(wildcard perf-scripts/merge/*.c)))
