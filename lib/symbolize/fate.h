/* How a frame got its name, or why it has none. */
#ifndef PERFMAP_SYMBOLIZE_FATE_H
#define PERFMAP_SYMBOLIZE_FATE_H

enum fate {
	FATE_NAMED,  /* by a source, by a walker, or by an earlier run */
	FATE_NATIVE, /* by its file's own symbols */

	FATE_FIRST_UNNAMED,
	FATE_NO_SOURCE = FATE_FIRST_UNNAMED, /* JIT code of a process that nothing describes */
	FATE_NOT_YET,			     /* before its journal starts */
	FATE_STOPPED,			     /* after that stops */
	FATE_NOT_LISTED,		     /* the journal or map has nothing there */
	FATE_INTERPRETED, /* an interpreter's frame, without the stack that tells what it runs */
	FATE_NO_FILE,
	FATE_NO_SYMBOL,
	FATE_NO_CODE, /* nothing executable is there: the frame pointer was no such thing */
	FATE_COUNT
};

#endif
