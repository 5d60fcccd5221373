// An Express service: middleware, routing, a template and JSON. Prints "ready PORT".
'use strict';
// @ts-ignore: it is found through NODE_PATH
const express = require('express');

const products = Array.from({ length: 200 }, (_, id) => ({
  id,
  name: `product ${id}`,
  cents: 100 + ((id * 7919) % 5000),
  tags: [`shelf${id % 7}`, `brand${id % 13}`],
}));

function authenticate(request, response, next) {
  response.locals.user = (request.get('x-user') || 'guest').toLowerCase();
  next();
}

function findProducts(shelf) {
  return products.filter((product) => product.tags.includes(shelf)).sort((a, b) => a.cents - b.cents);
}

function renderShelf(request, response) {
  const rows = findProducts(request.params.shelf).slice(0, Number(request.query.limit || 20));
  response.json({
    user: response.locals.user,
    rows: rows.map((row) => `${row.name}: ${(row.cents / 100).toFixed(2)}`),
  });
}

const app = express();
app.use(express.json(), authenticate);
app.get('/shelves/:shelf', renderShelf);
const server = app.listen(0, '127.0.0.1', () => console.log(`ready ${server.address()['port']}`));
