/*
 * confine kill|fail NUMBER COMMAND... runs it under a seccomp filter that denies one system call.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int deny(uint32_t number, uint32_t action)
{
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { sizeof(program) / sizeof(*program), program };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	if (deny((uint32_t)strtoul(argv[2], NULL, 10), strcmp(argv[1], "kill") == 0
							       ? SECCOMP_RET_KILL_PROCESS
							       : SECCOMP_RET_ERRNO | EPERM) == 0)
		execvp(argv[3], &argv[3]);
	perror("confine");
	return 1;
}
