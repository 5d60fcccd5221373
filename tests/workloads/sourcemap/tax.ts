// Comments and types make the lines of the output differ from these.

export type Rate = number;

export function applyTax(cents: number,
	rate: Rate): number {
	let sum = 0;
	for (let i = 0; i < 20000; i++) {
		sum = (sum + Math.sqrt(cents * rate + i)) % 1000003;
	}
	return sum;
}
