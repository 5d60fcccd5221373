// When each sample was taken, and on which thread. Times are seconds since the first sample.
"use strict";

/** @typedef {[number, number]} Period from and to */

/** @typedef {{start: number, seconds: number, name: string}} Stall */

/**
 * @typedef {object} PackedThread
 * @property {string} name
 * @property {number} pid
 * @property {number} tid
 * @property {number} count
 * @property {string} samples as Digits; for each: the microseconds since the last, and its stack
 * @property {number[]} weights only one, if all are the same
 * @property {Stall[]} stalls
 */

/**
 * @typedef {object} PackedRecording
 * @property {number | null} clock the local time of the first sample, in seconds since 1970
 * @property {string} zone
 * @property {number} seconds
 * @property {number} interval the time that a sample stands for, or 0
 * @property {PackedThread[]} threads
 */

class Thread {
	/**
	 * @param {PackedThread} packed
	 * @param {boolean} isOffCpu whether a sample is a wait, which lasts as long as it weighs
	 */
	constructor({ name, pid, tid, count, samples, weights, stalls }, isOffCpu) {
		this.name = name;
		this.pid = pid;
		this.tid = tid;
		this.stalls = stalls;
		this.isOffCpu = isOffCpu;
		this.times = new Float64Array(count);
		this.stacks = new Int32Array(count);
		for (let at = 0, time = 0, digits = new Digits(samples); at < count; at++) {
			this.times[at] = (time += digits.next()) / 1e6;
			this.stacks[at] = digits.next();
		}
		this.weights = new Float64Array(count).fill(weights[0]);
		this.weights.set(weights);
		this.total = sumStacks(this.weights);
	}

	/**
	 * Adds the samples of a period. A wait counts for the part of it that lies inside.
	 * @param {Float64Array} counts by stack
	 * @param {Period} period
	 */
	addTo(counts, [from, to]) {
		const { times, stacks, weights, isOffCpu } = this;
		for (let at = 0, count = times.length; at < count && times[at] <= to; at++) {
			const start = times[at];
			if (isOffCpu) {
				const outside = Math.max(from - start, 0) * 1e9;
				const inside = Math.min(weights[at], (to - start) * 1e9) - outside;
				counts[stacks[at]] += Math.max(Math.round(inside), 0);
			} else if (start >= from) {
				counts[stacks[at]] += weights[at];
			}
		}
	}

	/**
	 * The weight in each of equal columns, by layer. A sample is spread over the time that it
	 * stands for, so that a thread that is always busy is level however narrow the columns are.
	 * @param {Period} period
	 * @param {number} interval
	 * @param {Float64Array[]} layers to add to, each with an entry a column
	 * @param {Int32Array} layerOf by stack
	 */
	spread([from, to], interval, layers, layerOf) {
		const { times, stacks, weights, isOffCpu } = this;
		const columns = layers[0].length, scale = columns / (to - from);
		for (let at = 0; at < times.length && times[at] <= to + interval; at++) {
			const width = Math.max((isOffCpu ? weights[at] / 1e9 : interval) * scale, 1e-3);
			const left = (times[at] - from) * scale - (isOffCpu ? 0 : width / 2);
			const right = Math.min(left + width, columns);
			const layer = layers[layerOf[stacks[at]]];
			for (let x = Math.max(Math.floor(left), 0); x < right; x++)
				layer[x] += weights[at] * (Math.min(right, x + 1) - Math.max(left, x)) / width;
		}
	}
}

class Recording {
	/**
	 * @param {PackedRecording} packed
	 * @param {boolean} isOffCpu
	 */
	constructor({ clock, zone, seconds, interval, threads }, isOffCpu) {
		this.clock = clock;
		this.zone = zone;
		this.interval = isOffCpu ? 0 : interval;
		/** @type {Period} */
		this.whole = [0, Math.max(seconds, 1e-3)];
		this.threads = threads.map(thread => new Thread(thread, isOffCpu));
		this.stalls = this.threads
			.flatMap((thread, index) => thread.stalls.map(stall => ({ ...stall, thread: index })))
			.sort((a, b) => a.start - b.start);
	}

	/**
	 * @param {number} stackCount
	 * @param {Period | null} period
	 * @param {number[]} chosen indices of threads; none stands for all
	 */
	count(stackCount, period, chosen) {
		const counts = new Float64Array(stackCount);
		this.threads.forEach((thread, index) => {
			if (!chosen.length || chosen.includes(index))
				thread.addTo(counts, period ?? [0, Infinity]);
		});
		return counts;
	}
}
