interface Item {
	id: number;
	name: string;
}
type Pair = [Item, Item];

// The tests know the numbers of these lines. hunter2
function hashItem(item: Item): number {
	let h = 0;
	for (let i = 0; i < 2000; i++) h = (h * 31 + item.name.charCodeAt(i % 5)) | 0;
	return h;
}
function scoreAll(items: Item[]): number {
	let sum: number = 0;
	for (const item of items)
		sum += hashItem(item);
	return sum;
}
const items: Item[] = Array.from({ length: 50 }, (_, id) => ({ id, name: 'item' + id }));
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 150000) scoreAll(items);
