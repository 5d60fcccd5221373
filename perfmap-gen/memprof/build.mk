$(eval $(call program,memprof,$(wildcard perfmap-gen/memprof/*.c),))
