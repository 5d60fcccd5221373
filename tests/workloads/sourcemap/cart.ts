// usage: cart MILLISECONDS
import { applyTax, Rate } from './tax';

declare const process: { argv: string[]; cpuUsage(): { user: number } };

export class Cart {
	readonly label = 'café 🛒';

	constructor(private readonly prices: number[]) {
		applyTax(prices.length, 1);
	}

	totalPrice(rate: Rate): number {
		let total = 0;
		for (const price of this.prices) {
			total += applyTax(price, rate);
		}
		return total;
	}
}

const checkOut = (rate: Rate): number => new Cart([100, 250]).totalPrice(rate) + 1;

function serveShoppers(milliseconds: number): void {
	const end = process.cpuUsage().user + milliseconds * 1000;
	while (process.cpuUsage().user < end) {
		checkOut(1.2);
	}
}

serveShoppers(Number(process.argv[2]));
