// What a frame's name tells: its language, its function, and where that is defined.
"use strict";

/**
 * @typedef {object} Language
 * @property {string} colour
 * @property {string} title
 * @property {boolean} dark whether text on its colour must be light
 */

/** @type {Language[]} */
const LANGUAGES = [
	{ colour: "js", title: "JS", dark: false },
	{ colour: "lua", title: "Lua", dark: false },
	{ colour: "native", title: "Native", dark: false },
	{ colour: "kernel", title: "Kernel", dark: true },
	{ colour: "other", title: "Other", dark: true },
	{ colour: "runtime", title: "GC and JIT", dark: true },
];
const [JS, LUA, NATIVE, KERNEL, OTHER, RUNTIME] = LANGUAGES;

const AWAIT = "[await]";
const CUT = "[outer frames cut]";

/** The frames that are no function. */
const EXPLANATIONS = new Map([
	[AWAIT, "The callers beyond this are not on the stack: they await the function's result."],
	[CUT, "These stacks were deeper than what was recorded, so their outer callers are unknown."],
	["[GC]", "The garbage collector. It runs where the heap fills up, which need not be where " +
		"most of the garbage was made."],
	["[JIT compiler]", "The runtime, compiling JS or Lua."],
	["[preempted]", "The thread could have run, but had no CPU."],
]);

/**
 * Whether a frame only joins or ends the callers, and does no work.
 * @param {string} name
 */
function isMarker(name) {
	return name === AWAIT || name === CUT;
}

/** @param {Language} language */
function isScript(language) {
	return language === JS || language === LUA;
}

/** FlameGraph's collapsers mark kernel, JIT, inlined and waker frames with these endings. */
const ANNOTATION = /_\[[kjiw]\]$/;

/**
 * The first that matches decides. After our own prefixes come V8's and LuaJIT's, then the file
 * names by which other profilers' frames are known.
 * @type {[RegExp, Language][]}
 */
const SPELLINGS = [
	[/^\[(GC|JIT compiler)\]$/, RUNTIME],
	[/_\[[kw]\]$|^\[kernel[.\]]/, KERNEL],
	[/^(JS|LazyCompile|(Interpreted)?Function|Script|Eval|RegExp):(?!:)/, JS],
	[/^Lua:(?!:)|^TRACE_\d/, LUA],
	[/\.[cm]?[jt]sx?:\d|[ (]node:[a-z_]/, JS],
	[/\.lua:\d/, LUA],
	[/_\[j\]$|^\[.*\]$|^(0x[\da-f]+|[\da-f]{8,16})$|^py::|\.(py|rb|php):\d|^$/, OTHER],
];

/** @param {string} name */
function languageOf(name) {
	return SPELLINGS.find(([pattern]) => pattern.test(name))?.[1] ?? NATIVE;
}

/**
 * Where the location begins in "FUNCTION FILE:LINE". Both halves may hold spaces, so look for what
 * starts a path before settling for the last space.
 * @param {string} text
 * @returns {number} the index of the space before it, or -1
 */
function locationStart(text) {
	const path = text.search(/ (\.{0,2}\/|[a-z]+:[a-z_/])/);
	if (path >= 0)
		return path;
	// A Lua function's name has no space, and no slash.
	if (text.startsWith("Lua:"))
		return /^[^ /[]+ /.test(text) ? text.indexOf(" ") : -1;
	return text.lastIndexOf(" ");
}

/**
 * @param {string} name
 * @returns {{title: string, location: string}} the location is "FILE:LINE[:COLUMN]", or empty
 */
function splitName(name) {
	const text = name.replace(ANNOTATION, "");
	const bracketed = /:\d+\)$/.test(text) ? text.lastIndexOf(" (") : -1;
	if (bracketed > 0)
		return { title: text.slice(0, bracketed), location: text.slice(bracketed + 2, -1) };

	const space = /[^:]:\d+( \[trace \d+\])?$/.test(text) ? locationStart(text) : -1;
	if (space > 0)
		return { title: text.slice(0, space), location: text.slice(space + 1) };
	return { title: text || "(no name)", location: "" };
}

/**
 * For a narrow box, drops from the front what its neighbours would repeat: the language, which the
 * colour tells, and then namespaces.
 * @param {string} title
 * @param {number} room in characters
 */
function shorten(title, room) {
	const prefix = /^(\w+::|\(anonymous namespace\)::|JS:|Lua:)(?=.)/;
	while (title.length > room && prefix.test(title))
		title = title.replace(prefix, "");
	return title;
}

/**
 * @param {string} location
 * @returns {[string, string]} the folders, and the file's own name with its line
 */
function splitLocation(location) {
	const end = location.lastIndexOf("/") + 1;
	return [location.slice(0, end), location.slice(end)];
}
