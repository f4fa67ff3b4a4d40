// A kata in one row of a list.
import { h } from "./host.js";
import { Icon } from "./icons.js";
import { Mark, Remark } from "./parts.js";
import { EFFECTS, TRUSTED, count, drawback, number, sentence, stateMark } from "./words.js";

/** A job's kata is no tool, so it has no arguments. */
export function Signature({ name, inputs, job }) {
  const rest = job ? " takes a job" : `(${inputs.join(", ")})`;
  return h("span.signature", h("b", name), h("wbr"), h("span.soft", rest));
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
      kata.status !== "candidate" && h(Mark, stateMark(kata)),
    ),
    kata.steps.length > 0 &&
      h(
        "ol.chain",
        kata.steps.map((step, key) => h(Link, { key, ...step })),
      ),
    h("p.soft", facts(kata).filter(Boolean).join(" · ")),
    remarks(kata).map(([tone, text], key) => h(Remark, { key, tone, text })),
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

function facts({ status, job, steps, effect, support, requests_by_hand, savings }) {
  const used = status !== "candidate";
  return [
    steps.length ? EFFECTS[effect].title : "Makes no tool call",
    !used && support && `seen in ${count(support, job ? "tick" : "conversation")}`,
    !used && !job && requests_by_hand && `1 request in place of ${number(requests_by_hand)}`,
    used && count(savings.runs, "successful run"),
    savings.requests && `about ${count(savings.requests, "request")} saved`,
  ];
}

function remarks(kata) {
  const { status, reason, pending, warnings, idle, job_warning } = kata;
  const isProposal = status === "candidate";
  return [
    reason && ["bad", sentence(isProposal ? `Cannot be approved: ${reason}` : reason)],
    idle && ["warn", idle],
    job_warning && ["warn", `About the job: ${job_warning}`],
    kata.drawback && ["warn", drawback(kata)],
    !isProposal && pending && ["info", `Version ${pending} waits for you.`],
    isProposal && warnings.length && ["warn", warnings[0]],
  ].filter(Boolean);
}
