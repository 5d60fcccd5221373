/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* struct pt_regs of the CPU that the walker is built for. */
#if defined(__TARGET_ARCH_x86_64)
#include "lib/follow/bpf/x86_64/registers.h"
#elif defined(__TARGET_ARCH_aarch64)
#include "lib/follow/bpf/arm64/registers.h"
#endif
