// What the reader has chosen, and all that they can do to change it.
"use strict";

class Viewer {
	/** @param {Profile} profile */
	constructor(profile) {
		this.whole = profile;
		/** @type {Merging} */
		this.merging = { profile, reversed: false, side: profile.sides[0] };
		this.root = new Box(this.merging, null, ROOT_FRAME, profile.stacks);
		/** @type {Box[]} earlier zooms */
		this.history = [];
		this.searchField = /** @type {HTMLInputElement} */ (byId("search"));
		/** @type {Language | null} */
		this.language = null;
		/** @type {Tour | null} */
		this.tour = null;
		this.graph = new Graph(this.root);
		this.table = new Table(profile, frame => this.pickFunction(frame));
	}

	get zoomed() {
		return this.graph.layout.zoomed;
	}

	/** @param {Box} box */
	show(box) {
		this.select(null);
		byId("reset").hidden = !box.parent;
		byId("scope").textContent = describeZoom(box, this.root);
		this.table.summarise(box);
		this.graph.zoom(box);
		this.showMatched();
	}

	/** @param {Box | null | undefined} box */
	zoom(box) {
		if (box && box !== this.zoomed) {
			this.history.push(this.zoomed);
			this.show(box);
			this.graph.select(box);
		}
	}

	zoomBack() {
		this.show(this.history.pop() ?? this.root);
	}

	/** @param {Partial<Merging>} change */
	merge(change) {
		const { profile, reversed, side } = this.merging = { ...this.merging, ...change };
		this.root = new Box(this.merging, null, ROOT_FRAME, profile.stacks);
		this.history = [];
		this.tour = null;
		setPressed(byId("reverse"), reversed);
		setPressed(byId("condense"), profile !== this.whole);
		setPressed(byId("widths"), side !== profile.sides[0]);
		this.show(this.root);
	}

	toggleReversed() {
		this.merge({ reversed: !this.merging.reversed });
	}

	toggleCondensed() {
		const { whole } = this;
		this.merge({ profile: this.merging.profile === whole ? whole.condensed() : whole });
	}

	toggleWidths() {
		const side = this.merging.profile.sides.find(other => other !== this.merging.side);
		if (side)
			this.merge({ side });
	}

	toggleTable() {
		const hidden = byId("functions").toggleAttribute("hidden");
		byId("graph").classList.toggle("alone", hidden);
		setPressed(byId("tabulate"), !hidden);
	}

	/** @param {boolean} [dark] the other theme, if not given */
	setTheme(dark) {
		setPressed(byId("theme"), document.documentElement.classList.toggle("dark", dark));
		this.graph.draw();
	}

	/** @param {Box | null} box */
	select(box) {
		this.graph.select(box);
		byId("tooltip").hidden = true;
		if (box)
			fillTooltip(box, this.zoomed);
	}

	/**
	 * Selects by key, where no pointer says where the tooltip goes.
	 * @param {(from: Box) => Box | null | undefined} step
	 */
	moveSelection(step) {
		const { selected } = this.graph;
		const box = selected ? step(selected) ?? selected : this.zoomed;
		this.graph.scrollToRow(box.depth);
		this.select(box);
		const outline = byId("outline").getBoundingClientRect();
		showTooltipAt(outline.left, outline.top + outline.height / 2);
	}

	/** @param {number} step 1 for right, -1 for left */
	selectSibling(step) {
		this.moveSelection(from => {
			const siblings = from.depth > this.zoomed.depth ? from.parent?.children : null;
			return siblings?.[siblings.indexOf(from) + step];
		});
	}

	/** @param {boolean} up on the screen */
	selectVertically(up) {
		this.moveSelection(from => {
			if (up === this.merging.reversed)
				return from.parent;
			if (from.depth < this.zoomed.depth)
				return this.zoomed.path()[from.depth + 1];
			return from.children.reduce((heaviest, child) =>
				child.weight > heaviest.weight ? child : heaviest, from.children[0]);
		});
	}

	copySelected() {
		if (this.graph.selected)
			navigator.clipboard?.writeText(this.graph.selected.name);
	}

	/**
	 * The search, or else the picked language, filters the table; a function picked there is
	 * then the only one to stand out in the graph.
	 * @param {Language | null} language
	 * @param {number | null} picked
	 */
	highlight(language, picked) {
		const { profile } = this.merging;
		const query = this.searchField.value;
		const filter = query ? markMatches(profile, query) :
			language && markFrames(profile, frame => profile.languages[frame] === language);
		this.language = language;
		this.tour = null;
		this.table.filter = filter;
		this.table.picked = picked;
		this.graph.marks = picked === null ? filter : markFrames(profile, frame => frame === picked);
		showPickedLanguage(language);
		this.showMatched();
		this.table.draw();
		this.graph.draw();
	}

	showMatched() {
		const { marks } = this.graph;
		byId("matched").textContent = marks ? describeMatches(marks, this.zoomed) : "";
	}

	search() {
		this.highlight(null, null);
	}

	/** @param {Language | null} language a second time, to undo it */
	pickLanguage(language) {
		this.searchField.value = "";
		this.highlight(language === this.language ? null : language, null);
	}

	/** @param {number} frame a second time, to undo it */
	pickFunction(frame) {
		this.highlight(this.language, frame === this.table.picked ? null : frame);
	}

	/** @param {number} step 1 or -1 */
	zoomToMatch(step) {
		if (this.graph.marks)
			this.zoom((this.tour ??= new Tour(this.root, this.graph.marks)).move(step));
	}

	escape() {
		if (this.graph.marks)
			this.pickLanguage(null);
		else
			this.zoom(this.root);
		this.select(null);
	}
}
