// Counts and shares as people read them.
"use strict";

const PLAIN_NUMBER = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** @typedef {[string, number][]} Scale units and their sizes, smallest first */

/** @type {Scale} */
const TIME_SCALE = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]];
/** @type {Scale} */
const BYTE_SCALE = [["bytes", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30],
	["TiB", 2 ** 40]];
const NANOSECONDS_IN = new Map([["ns", 1], ["us", 1e3], ["ms", 1e6], ["s", 1e9]]);

/**
 * @param {number} value
 * @param {Scale} scale
 */
function formatScaled(value, scale) {
	const [unit, size] = scale.filter(step => step[1] <= value).pop() ?? scale[0];
	const scaled = value / size;
	if (scaled < 100)
		return `${THREE_DIGITS.format(scaled)} ${unit}`;
	return `${PLAIN_NUMBER.format(Math.round(scaled))} ${unit}`;
}

/**
 * @param {number} count
 * @param {string} unit a plural
 */
function formatCount(count, unit) {
	const singular = count === 1 && /^(samples|stacks|functions|lines|rows|bytes)$/.test(unit);
	return `${PLAIN_NUMBER.format(count)} ${singular ? unit.slice(0, -1) : unit}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
function formatAmount(value, unit) {
	const nanoseconds = NANOSECONDS_IN.get(unit);
	if (nanoseconds && value)
		return formatScaled(value * nanoseconds, TIME_SCALE);
	if (unit === "bytes" && value >= BYTE_SCALE[1][1])
		return formatScaled(value, BYTE_SCALE);
	return formatCount(value, unit);
}

/** @param {number} share of 1 */
function formatShare(share) {
	if (share > 0 && share < 0.00005)
		return "<0.01%";
	return `${(share * 100).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

/** @param {number} change the difference of two shares, shown in percentage points */
function formatChange(change) {
	const points = Math.abs(change * 100).toFixed(Math.abs(change) < 0.01 ? 2 : 1);
	if (Number(points) === 0)
		return "no change";
	return `${change > 0 ? "+" : "−"}${points} pts`;
}
