# -g gives the BTF by which libbpf finds the kernel's fields. <asm/types.h> is in a folder that
# clang does not search for this target.
BPF_FLAGS := -target bpf -ffreestanding -I. $(CPPFLAGS) \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch 2>/dev/null) \
	-std=gnu11 -D__TARGET_ARCH_$(ARCH)

$(B)/obj/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) -Wall -Wextra $(if $(WERROR),-Werror) $(BPF_FLAGS) -O2 -g \
		-fdebug-compilation-dir=. -MMD -MP -c -o $@ $<

# $(call walker,WALKER.bpf.c,SOURCE.c) builds a stack walker for the source that has EMBED_WALKER().
define walker
$(call objects,$2): $(call objects,$1)
$(call objects,$2): private ALL_CFLAGS += -DWALKER_OBJECT='"$(call objects,$1)"'
tidy/$2: TIDY_FLAGS = -DWALKER_OBJECT='""'
tidy/$1: TIDY_FLAGS = $(BPF_FLAGS) -Wno-missing-prototypes
endef
