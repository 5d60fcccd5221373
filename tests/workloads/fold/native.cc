// usage: native names | deep DEPTH MILLISECONDS
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <pthread.h>

static volatile unsigned long sink;

static long cpu_milliseconds()
{
	timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void spin(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = sink + 1;
}

enum Mode {
	Plain,
	Packed
};

template <Mode> struct Codec {
	static int pack(char)
	{
		spin(1000000);
		return 0;
	}
};

template <typename Handler> void dispatch(Handler handler)
{
	while (cpu_milliseconds() < 150)
		handler('x');
}

static void *serve(void *)
{
	pthread_setname_np(pthread_self(), "[io pool 2]");
	dispatch(Codec<Packed>::pack);
	return nullptr;
}

// Calls down through 64 functions, by one of 256 ways.
template <int N> void descend(int depth, unsigned way)
{
	if (depth == 0)
		spin(20000);
	else if (way >> depth % 8 & 1)
		descend<(N + 1) % 64>(depth - 1, way);
	else
		descend<(N + 7) % 64>(depth - 1, way);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 2 && strcmp(argv[1], "names") == 0)
		return pthread_create(&thread, nullptr, serve, nullptr) ||
		       pthread_join(thread, nullptr);
	if (argc != 4)
		return 2;
	const long end = cpu_milliseconds() + atol(argv[3]);
	for (unsigned way = 0; cpu_milliseconds() < end; way++)
		descend<0>(atoi(argv[2]), way);
}
