"use strict";
// Users' text enters the page only as text nodes, never as markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function commonest(values) {
  const count = (value) => values.filter((other) => plain(other) === plain(value)).length;
  return values.filter(Boolean).reduce((best, value) => (!best || count(value) > count(best) ? value : best), "");
}

// Mark the words of `text` that the column's usual value lacks.
function differences(text, usual) {
  const pieces = (value) => value.split(/([\p{L}\p{M}\p{N}]+)/u);
  const known = new Set(pieces(usual).map(plain));
  return pieces(text).map((piece, i) => (i % 2 && !known.has(plain(piece)) ? element("mark", {}, piece) : piece));
}
