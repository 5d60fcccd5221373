// Gets stuck in a regular expression that has served ordinary requests, and so is compiled.
'use strict';
const EMAIL = /^([a-z0-9]+\.?)+@example\.com$/;

function validateEmail(address) {
	return EMAIL.test(address);
}

validateEmail('a!');
validateEmail('a!');
setTimeout(function signUp() {
	require('fs').writeSync(1, 'ready\n');
	validateEmail(`${'a'.repeat(60)}!`);
}, 10);
