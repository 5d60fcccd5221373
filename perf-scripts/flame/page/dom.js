// Building the page. Text enters it through these nodes only, so a name is never taken for markup.
"use strict";

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} content
 */
function element(tag, className, ...content) {
	const made = document.createElement(tag);
	if (className)
		made.className = className;
	made.append(...content);
	return made;
}

/** @param {string} colour the name of a colour of the style sheet */
function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = `var(--${colour})`;
	return made;
}

/**
 * @param {HTMLElement} button
 * @param {boolean} pressed
 */
function setPressed(button, pressed) {
	button.setAttribute("aria-pressed", String(pressed));
}
