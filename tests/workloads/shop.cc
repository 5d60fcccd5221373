// A C++ program with names that demangle into brackets and parentheses.
#include <cstdio>

namespace shop
{
struct Cart {
	long total(int count, bool taxed) const;
};

__attribute__((noinline)) long Cart::total(int count, bool taxed) const
{
	volatile long sum = taxed;

	for (int i = 0; i < count; i++)
		sum = sum + i;
	return sum;
}
} // namespace shop

int main()
{
	std::puts("ready");
	std::fflush(stdout);
	for (;;)
		shop::Cart().total(1000000, true);
}
