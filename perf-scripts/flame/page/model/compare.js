// Comparing two profiles: by shares, so that the rate and length of a recording do not matter, or
// by counts, so that one function's growth is not taken for all the others' decline.
"use strict";

/** From the greatest fall to the greatest rise. */
const CHANGE_COLOURS = ["fell-3", "fell-2", "fell-1", "same", "rose-1", "rose-2", "rose-3"];
/** How much of the larger figure the change must be to earn each deeper shade. */
const CHANGE_STEPS = [0.03, 0.2, 0.5];
/** Chance goes beyond three standard errors in one frame of 370. */
const NOISE_ERRORS = 3;
/** A change of this much of a profile is coloured however few samples there are. */
const ALWAYS_SHOWN = 0.05;
/** A function that changed by this much is no evidence that two profiles are on one scale. */
const STEADY_WITHIN = 0.25;

/** @param {Source[]} sides */
function areAlike([after, before]) {
	// Tools that name no weight may still count the same thing.
	return after.unit === before.unit &&
		(after.weight === before.weight || !after.weight || !before.weight);
}

/** Each `amounts` has the later profile's and then the earlier one's. */
class Comparison {
	/**
	 * @param {Side[]} sides
	 * @param {boolean} byCount
	 */
	constructor(sides, byCount) {
		const totals = sides.map(side => side.total);
		this.sides = sides;
		this.byCount = byCount;
		this.scales = byCount ? totals.map(() => Math.max(...totals)) : totals;
	}

	/** @param {number[]} amounts */
	change([after, before]) {
		return after / this.scales[0] - before / this.scales[1];
	}

	/**
	 * The change as a part of the larger figure.
	 * @param {number[]} amounts
	 */
	relativeChange(amounts) {
		const larger = Math.max(amounts[0] / this.scales[0], amounts[1] / this.scales[1]);
		return larger && Math.abs(this.change(amounts)) / larger;
	}

	/**
	 * Whether two samplings of one workload could well differ by this much: a z-test of two
	 * Poisson counts, or of two proportions.
	 * @param {number[]} amounts
	 */
	isNoise(amounts) {
		const { sides, scales } = this;
		const pooled = (amounts[0] + amounts[1]) / (scales[0] + scales[1]);
		const variance = pooled * (this.byCount ? 1 : 1 - pooled) *
			(sides[0].grain / scales[0] + sides[1].grain / scales[1]);
		return sides.every(side => side.grain) &&
			Math.abs(this.change(amounts)) < NOISE_ERRORS * Math.sqrt(variance);
	}

	/** @param {number[]} amounts */
	colour(amounts) {
		const change = this.change(amounts);
		if (Math.abs(change) < ALWAYS_SHOWN && this.isNoise(amounts))
			return "same";
		const steps = CHANGE_STEPS.filter(step => this.relativeChange(amounts) > step).length;
		return CHANGE_COLOURS[CHANGE_STEPS.length + Math.sign(change) * steps];
	}
}

/**
 * Most code is untouched by a change, so the better measure is the one by which more of it stands
 * still. The square root keeps one large function from outvoting the rest.
 * @param {Profile} profile
 */
function countsCompareBetter(profile) {
	const { sides } = profile;
	if (!profile.compares || !areAlike(sides))
		return false;
	const [after, before] = sides.map(side => profile.sumSelf(profile.tree("all"), side));
	const [byShare, byCount] = [false, true].map(choice => {
		const comparison = new Comparison(sides, choice);
		return after.reduce((sum, amount, frame) => {
			const steadiness =
				1 - comparison.relativeChange([amount, before[frame]]) / STEADY_WITHIN;
			return sum + Math.max(steadiness, 0) ** 2 * Math.sqrt(before[frame]);
		}, 0);
	});
	// Where the totals are close the two measures agree, and chance must not choose.
	return byCount > 1.25 * byShare;
}
