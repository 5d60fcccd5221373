// Node requires this file before the application, in every process and Worker that has it in
// NODE_OPTIONS. It must not show: it prints nothing, throws nothing and leaves no module behind.
'use strict';

// Where `until` lies in the control file: struct control in perfmap's control.h.
const UNTIL_OFFSET = 200;
// Field 22 of /proc/PID/stat, counted from the one after the name.
const START_TIME_FIELD = 19;

/**
 * How far this process's time namespace has put CLOCK_MONOTONIC ahead.
 * @param {typeof import('fs')} fs
 * @returns {bigint}
 */
function clockShift(fs) {
	const path = '/proc/self/timens_offsets';
	const text = fs.existsSync(path) ? fs.readFileSync(path, 'latin1') : '';
	const match = /monotonic\s+(-?\d+)\s+(\d+)/.exec(text);

	return match ? BigInt(match[1]) * 1000000000n + BigInt(match[2]) : 0n;
}

/**
 * Creates this process's journal, with the lines that say whose it is.
 * @param {typeof import('fs')} fs
 * @param {bigint} shift
 * @returns {number}
 */
function createJournal(fs, shift) {
	const stat = fs.readFileSync('/proc/self/stat', 'latin1');
	const pid = parseInt(stat, 10);
	const start = stat.slice(stat.lastIndexOf(')') + 2).split(' ')[START_TIME_FIELD];
	const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
	const owner = [process.hrtime.bigint(), 'process', pid, start, boot, -shift, 'node'];
	const { O_RDWR, O_APPEND, O_CREAT, O_NOFOLLOW } = fs.constants;
	const path = `${__dirname}/journals/${pid}-${start}.journal`;
	const fd = fs.openSync(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);

	try {
		// After an exec the process goes on in the journal that it has.
		if (fs.fstatSync(fd).size === 0)
			fs.writeSync(fd, `perfmap-journal 1\n${owner.join('\t')}\n`);
		return fd;
	} catch (error) {
		fs.closeSync(fd);
		fs.unlinkSync(path);
		throw error;
	}
}

/**
 * Loads the agent, which reads its requests from the exports.
 * @param {{ control?: number, journal?: number }} files
 */
function callAgent(files) {
	const { dlopen } = /** @type {any} */ (process);

	dlopen({ exports: { preloaded: 1, ...files } }, `${__dirname}/perfmap-agent.node`);
}

/**
 * Starts the logging of this process, if a lease lasts. The agent takes both files over.
 * @param {typeof import('fs')} fs
 */
function startLogging(fs) {
	const controlPath = `${__dirname}/perfmap-control-1`;
	const until = fs.readFileSync(controlPath).readBigUInt64LE(UNTIL_OFFSET);
	const shift = clockShift(fs);

	if (process.hrtime.bigint() - shift >= until)
		return;
	// First with nothing to take over, so that no file is left open if it cannot be loaded.
	callAgent({});
	const journal = createJournal(fs, shift);
	callAgent({ journal, control: fs.openSync(controlPath, 'r') });
}

try {
	delete require.cache[__filename];
	if (require('worker_threads').isMainThread)
		startLogging(require('fs'));
	else
		callAgent({});
} catch {
	// The application runs on, unprofiled.
}
