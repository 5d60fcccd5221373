// Reads the numbers that json_write_digits() put into a string.
"use strict";

/** The characters for 0: in a digit that more follow, of which there are 32, and in the last. */
const INNER_ZERO = "]".charCodeAt(0), LAST_ZERO = ">".charCodeAt(0);

class Digits {
	/** @param {string} text */
	constructor(text) {
		this.text = text;
		this.at = 0;
	}

	next() {
		let number = 0, scale = 1, code;
		for (; (code = this.text.charCodeAt(this.at++)) >= INNER_ZERO; scale *= 32)
			number += (code - INNER_ZERO) * scale;
		return number + (code - LAST_ZERO) * scale;
	}
}
