$(eval $(call program,resolve,$(wildcard perf-scripts/resolve/*.c),jansson))
