$(eval $(call program,elf,$(wildcard perfmap-gen/elf/*.c)))
