/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampled registers, for the CPU that the walker is built for. */
#if defined(__TARGET_ARCH_x86_64)
#include "perfmap-gen/lua/bpf/x86_64/registers.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "perfmap-gen/lua/bpf/arm64/registers.h"
#endif
