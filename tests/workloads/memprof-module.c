/* A library whose first function only its .symtab names. */

int exported(int value);

static __attribute__((noinline)) int hidden(int value)
{
	return value * value;
}

int exported(int value)
{
	return hidden(value) + 1;
}
