// The inspector route has the target evaluate this file and call one of its functions. The target
// writes the agent's file with its own rights, and removes it in the same breath.
'use strict';

({
	/**
	 * Loads the agent, which starts its thread.
	 * @param {NodeRequire} load
	 * @param {string} name of the file, without an ending
	 * @param {string} image the file, in base64
	 * @returns {string} why it could not, or nothing
	 */
	wake(load, name, image) {
		const fs = load('fs');
		const { dlopen } = /** @type {any} */ (process);
		// The loader knows a library by its path, also once the file is gone.
		const maps = fs.readFileSync('/proc/self/maps', 'utf8');
		const loaded = new RegExp(`(/.*/${name}-[a-z0-9]+\\.node) \\(deleted\\)`).exec(maps);
		const file = `${name}-${process.hrtime.bigint().toString(36)}.node`;
		let problem = '';

		if (loaded) {
			try {
				dlopen({ exports: {} }, loaded[1]);
				return '';
			} catch {
				// It was loaded by another name.
			}
		}
		// Any of them may be read-only or noexec.
		for (const folder of [load('os').tmpdir(), '/tmp', '/dev/shm', '/var/tmp', '/run']) {
			let path = '';

			try {
				path = `${fs.realpathSync(folder)}/${file}`;
				fs.writeFileSync(path, image, { encoding: 'base64', flag: 'wx', mode: 0o700 });
				dlopen({ exports: {} }, path);
				return '';
			} catch (error) {
				problem ||= /** @type {Error} */ (error).message;
			} finally {
				try {
					fs.unlinkSync(path);
				} catch {
					// It was never made.
				}
			}
		}
		return problem;
	},

	/**
	 * Closes the inspector, and with it our connection.
	 * @returns {string}
	 */
	close() {
		/** @type {any} */ (process)._debugEnd();
		return '';
	},
})
