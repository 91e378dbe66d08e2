"use strict";

/** Builds an element. Strings among the children become text, never markup, and `false` or nothing is left out. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/** The same for a part of a drawing. */
function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

/** Lets content that is too wide for the screen scroll, by keyboard too. */
function scrolling(label, ...children) {
  return element("div", { className: "wide", tabIndex: 0, role: "group", ariaLabel: label }, ...children);
}

/** The value that `page::data` stored under `id`. */
function readData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

/** A page keeps its state after the `#` of its address, so that Back, reload and bookmarks keep it too. */
function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The present address with these changes. `null` removes a name. */
function addressWith(changes) {
  const entries = Object.entries({ ...readAddress(), ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value != null))}`;
}

function writeAddress(changes) {
  history.replaceState(history.state, "", addressWith(changes));
}

/** Hands the browser a file to save. */
function saveFile(name, blob) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}
