// A kata's runs, each of which opens into a timeline of its steps.
import { useResource } from "./api.js";
import { React, h } from "./host.js";
import { Block, Fold, Loaded, Mark, Paged, Panel, Values, Warnings, When } from "./parts.js";
import { duration, outcome, sentence, valueText } from "./words.js";

const totalMs = (steps) => steps.reduce((sum, step) => sum + step.duration_ms, 0);

export function Runs({ kata }) {
  return h(
    Panel,
    { title: "Runs" },
    h(
      Paged,
      { path: "runs", query: { kata: kata.id }, limit: 10, empty: "It has not run yet." },
      (run) =>
        h(
          "li",
          { key: run.id },
          h(Fold, { summary: h(Outline, run) }, h(Timeline, { id: run.id })),
        ),
    ),
  );
}

function Outline({ status, inputs, steps, started }) {
  return h(
    "span.entry",
    h("span", h(Mark, outcome(status))),
    h("span.clipped.signature", Object.values(inputs).map(valueText).join(", ")),
    h(
      "span.strip",
      { "aria-hidden": true },
      steps.map((step, key) => h("i", { key, "data-tone": outcome(step.status).tone })),
    ),
    h(When, { at: started }),
  );
}

function Timeline({ id }) {
  return h(
    Loaded,
    { resource: useResource(`runs/${id}`) },
    ({ version, actor, reason, steps, resumed_by }) => {
      const total = totalMs(steps);
      const share = (ms) => `${(100 * ms) / (total || 1)}%`;
      return h(
        React.Fragment,
        h(
          "p.soft",
          `Run ${id} · version ${version} · by ${actor} · ${duration(total)}`,
          resumed_by && ` · resumed as run ${resumed_by}`,
        ),
        reason && !steps.some((step) => step.reason) && h("p", sentence(reason)),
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
    },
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
    reason && h("p", sentence(reason)),
    h(Warnings, { of: flags }),
    decisions.length
      ? h(Decisions, { decisions })
      : attempts > 0 && h("p.soft", "The guard had no objection."),
    result && h(Block, { label: `Result of step ${step}` }, result),
  );
}

export function Decisions({ decisions }) {
  return decisions.map(({ layer, verdict, reason }, key) =>
    h("p.meta", { key }, h(Mark, outcome(verdict)), h("span", `Guard, ${layer} layer: ${reason}`)),
  );
}
