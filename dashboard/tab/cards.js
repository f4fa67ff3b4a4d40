// A kata in one row of a list.
import { h } from "./host.js";
import { Icon } from "./icons.js";
import { Prose } from "./markdown.js";
import { Mark } from "./parts.js";
import { EFFECTS, STATES, TRUSTED, count, number, sentence } from "./words.js";

export function Signature({ name, inputs }) {
  return h("span.signature", h("b", name), h("wbr"), h("span.soft", `(${inputs.join(", ")})`));
}

export function Row({ href, children }) {
  return h("li", h("a.row", { href }, h("div.lines", children), h(Icon, { name: "chevron" })));
}

export function KataRow({ kata }) {
  return h(
    Row,
    { href: `#katas/${kata.id}` },
    h(
      "div.line",
      h(Signature, kata),
      kata.trusted && h(Mark, TRUSTED),
      kata.status !== "candidate" && h(Mark, STATES[kata.status]),
    ),
    h(
      "ol.chain",
      kata.steps.map((step, key) => h(Link, { key, ...step })),
    ),
    h("p.soft", facts(kata).filter(Boolean).join(" · ")),
    remarks(kata).map(([tone, text], key) =>
      h(
        "p.remark",
        { key, "data-tone": tone },
        h(Icon, { name: tone === "info" ? "clock" : "alert" }),
        h("span", h(Prose, { text })),
      ),
    ),
  );
}

function Link({ tool, label, effect, loops }) {
  const { icon, tone, label: does } = EFFECTS[effect];
  const title = `${tool}: ${does}${loops ? ", repeats over a list" : ""}`;
  return h(
    "li",
    h(
      "span.link",
      { "data-tone": tone, title },
      h(Icon, { name: icon }),
      label,
      loops && h(Icon, { name: "loop" }),
    ),
  );
}

function facts({ status, effect, support, requests_by_hand, savings }) {
  const used = status !== "candidate";
  return [
    EFFECTS[effect].title,
    !used && support && `seen in ${count(support, "conversation")}`,
    !used && requests_by_hand && `1 request in place of ${number(requests_by_hand)}`,
    used && count(savings.runs, "successful run"),
    savings.requests && `about ${count(savings.requests, "request")} saved`,
  ];
}

function remarks({ status, reason, pending, warnings }) {
  const isProposal = status === "candidate";
  return [
    reason && ["bad", sentence(isProposal ? `Cannot be approved: ${reason}` : reason)],
    !isProposal && pending && ["info", `Version ${pending} waits for you.`],
    isProposal && warnings.length && ["warn", warnings[0]],
  ].filter(Boolean);
}
