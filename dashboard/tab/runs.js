// Runs, each of which opens into a timeline of its steps.
import { Address } from "./address.js";
import { useResource } from "./api.js";
import { Row } from "./cards.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import {
  Block,
  Choice,
  Fold,
  KataFilter,
  Loaded,
  Mark,
  Notice,
  Paged,
  Panel,
  Title,
  Values,
  Warnings,
  When,
} from "./parts.js";
import { duration, outcome, sentence, valueText } from "./words.js";

const OUTCOMES = { "": "Any", true: "Did not succeed" };

const totalMs = (steps) => steps.reduce((sum, step) => sum + step.duration_ms, 0);
const said = (reason) => h("p", h(Prose, { text: sentence(reason) }));

export function RunList() {
  return h(
    Panel,
    { title: "Runs" },
    h(
      "div.filters",
      h(KataFilter),
      h(Choice, { label: "Outcome", name: "unsuccessful", options: OUTCOMES }),
    ),
    h(Paged, { path: "runs", empty: "No kata has run yet." }, (run) =>
      h(Run, { key: run.id, run, named: true }),
    ),
  );
}

export function Runs({ kata }) {
  return h(
    Panel,
    { title: "Runs" },
    h(
      Paged,
      { path: "runs", fixed: { kata: kata.id }, limit: 10, empty: "It has not run yet." },
      (run) => h(Run, { key: run.id, run }),
    ),
  );
}

export function RunRow({ run: { id, name, status, reason, started } }) {
  return h(
    Row,
    { href: `#runs/${id}` },
    h("div.line", h("b.signature", name), h(Mark, outcome(status)), h(When, { at: started })),
    h("p.soft.clipped", h(Prose, { text: sentence(reason) })),
  );
}

export function RunPage({ id }) {
  return h(Loaded, { resource: useResource(`runs/${id}`) }, (run) =>
    h(
      React.Fragment,
      h(
        Title,
        `Run ${run.id} of `,
        h("a.more.signature", { href: `#katas/${run.kata}` }, run.name),
      ),
      h("p.meta", h(Mark, outcome(run.status)), h(When, { at: run.started })),
      h(Panel, { title: "Timeline" }, h("div.folded", h(Timeline, run))),
    ),
  );
}

function Run({ run, named }) {
  const { query, set } = React.useContext(Address);
  const open = query.run === String(run.id);
  const onToggle = (isOpen) => isOpen !== open && set({ run: isOpen && run.id });
  return h(
    "li",
    h(Fold, { summary: h(Outline, { ...run, named }), open, onToggle }, h(Trace, { id: run.id })),
  );
}

function Outline({ name, named, actor, status, reason, inputs, steps, started }) {
  return h(
    "span.entry",
    h("span", h(Mark, outcome(status))),
    h(
      "span.clipped.signature",
      named && h("b", name, " "),
      actor === "job"
        ? h("span.soft", h(Prose, { text: sentence(reason) }))
        : Object.values(inputs).map(valueText).join(", "),
    ),
    h(
      "span.strip",
      { "aria-hidden": true },
      steps.map((step, key) => h("i", { key, "data-tone": outcome(step.status).tone })),
    ),
    h(When, { at: started }),
  );
}

function Trace({ id }) {
  return h(Loaded, { resource: useResource(`runs/${id}`) }, (run) => h(Timeline, run));
}

/** Says that the run's kata is out of use now, and leads to it. */
function KataState({ kata, name, kata_status, kata_reason }) {
  if (kata_status === "active") return null;
  const action = h("a.more", { href: `#katas/${kata}` }, `Open ${name}`);
  const text = `\`${name}\` is ${kata_status}${kata_reason && ": "}${kata_reason}`;
  return h(Notice, { tone: "warn", icon: "pause", role: "note", action }, sentence(text));
}

function Timeline(run) {
  const { id, version, actor, folder, reason, steps, resumed_by } = run;
  const total = totalMs(steps);
  const share = (ms) => `${(100 * ms) / (total || 1)}%`;
  return h(
    React.Fragment,
    h(
      "p.soft",
      `Run ${id} · version ${version} · by ${actor} · ${duration(total)}`,
      folder && ` · in ${folder}`,
      resumed_by && ` · resumed as run ${resumed_by}`,
    ),
    h(KataState, run),
    reason && !steps.some((step) => step.reason === reason) && said(reason),
    h(
      "ol.timeline",
      steps.map((step, index) =>
        h(Step, {
          key: index,
          ...step,
          span: { left: share(totalMs(steps.slice(0, index))), width: share(step.duration_ms) },
        }),
      ),
    ),
  );
}

function Step({
  step,
  item,
  tool,
  status,
  reason,
  attempts,
  duration_ms,
  args,
  result,
  flags,
  decisions,
  span,
}) {
  const mark = outcome(status);
  return h(
    "li.lines",
    { "data-tone": mark.tone },
    h(
      "div.line",
      h("b.signature", `${step}. ${tool}`, item > 0 && h("span.soft", ` item ${item + 1}`)),
      attempts > 0 &&
        h("span.soft", duration(duration_ms), attempts > 1 && `, ${attempts} attempts`),
      h(Mark, mark),
    ),
    attempts > 0 && h("div.span", { "aria-hidden": true }, h("i", { style: span })),
    args && h(Values, { of: args }),
    reason && said(reason),
    h(Warnings, { of: flags }),
    decisions.length
      ? h(Decisions, { decisions })
      : attempts > 0 && h("p.soft", "The guard had no objection."),
    result && h(Block, { label: `Result of step ${step}` }, result),
  );
}

export function Decisions({ decisions }) {
  return decisions.map(({ layer, verdict, reason }, key) =>
    h(
      "p.meta",
      { key },
      h(Mark, outcome(verdict)),
      h("span", h(Prose, { text: `Guard, ${layer} layer: ${reason}` })),
    ),
  );
}
