// The little Markdown that Kata writes. Links and HTML stay text, so that nothing can hide in them.
import { h } from "./host.js";

const SPAN = /(?<![`])(`+)(?![`])(.+?)(?<![`])\1(?![`])|\*\*(\w[^*`\n]*)\*\*(?![\w/])/g;

/** Text with its `code` and **bold** spans. */
export function Prose({ text }) {
  const parts = [];
  let at = 0;
  for (const { 0: whole, 2: code, 3: bold, index } of text.matchAll(SPAN)) {
    const span = h(code ? "code" : "b", { key: index }, bold ?? code.replace(/^ (.*) $/, "$1"));
    parts.push(text.slice(at, index), span);
    at = index + whole.length;
  }
  return [...parts, text.slice(at)];
}

const prose = (tag) => (text, key) => h(tag, { key }, h(Prose, { text }));
const lines = (text) => text.trimEnd().split("\n");
const cells = (row) =>
  row
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));

function table([, head, body]) {
  const row = (tag) => (text, key) => h("tr", { key }, cells(text).map(prose(tag)));
  return h("table", h("thead", row("th")(head)), h("tbody", lines(body).map(row("td"))));
}

const items = (text) => lines(text).map((line) => line.replace(/^\S+ /, ""));

// Each kind of block, and how it is drawn. The last takes any line.
const BLOCKS = [
  [/^---\n(.*?)\n---\n/sy, ([, front]) => h("pre.block", front)],
  [/```\w*\n(.*?)\n```(?:\n|$)/sy, ([, code]) => h("pre.block", code)],
  [/(#+) (.*)\n?/y, ([, level, text]) => prose(level === "#" ? "h4" : "h5")(text)],
  [/(\|.*\|)\n[-|: ]+\n((?:\|.*\|(?:\n|$))+)/y, table],
  [/(?:[-*] .*\n?)+/y, ([all]) => h("ul", items(all).map(prose("li")))],
  [/(?=(\d+))(?:\d+\. .*\n?)+/y, ([all, start]) => h("ol", { start }, items(all).map(prose("li")))],
  [/([^\n]*)\n*/y, ([, text]) => text && prose("p")(text)],
];

export function Markdown({ text }) {
  const blocks = [];
  for (let at = 0; at < text.length;) {
    for (const [pattern, draw] of BLOCKS) {
      pattern.lastIndex = at;
      const found = pattern.exec(text);
      if (!found) continue;
      blocks.push(draw(found));
      at += found[0].length;
      break;
    }
  }
  return h("div.markdown", ...blocks);
}
