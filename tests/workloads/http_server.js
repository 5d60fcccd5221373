// An Express service with a little work in each request. Prints "ready PORT". On SIGUSR2 it compiles.
'use strict';
// @ts-ignore: it is found through NODE_PATH.
const express = require('express');

const app = express();
const prices = Array.from({ length: 40 }, (_, id) => ({ id, name: `item ${id}`, cents: 199 + id }));

function priceCart(user) {
	const items = prices.filter((item) => (item.id + user.length) % 3).map((item) => ({ ...item }));

	return { user, items, total: items.reduce((sum, item) => sum + item.cents, 0) };
}

app.get('/cart/:user', (request, response) => response.json(priceCart(request.params.user)));
process.on('SIGUSR2', () => new Function(`return ${Date.now()}`)());
const server = app.listen(0, '127.0.0.1', () => console.log(`ready ${server.address().port}`));
