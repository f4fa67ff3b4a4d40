// The evidence for a kata: its examples, savings, schemas, versions and checks.
import { h } from "./host.js";
import { Icon } from "./icons.js";
import { Prose } from "./markdown.js";
import { Block, Diff, Fold, Mark, Panel, Values, When } from "./parts.js";
import { count, isUnpriced, number, outcome, percent, sentence, standing } from "./words.js";

export function Examples({ kata: { examples, job } }) {
  return h(
    Panel,
    { title: "Recorded examples" },
    examples.length
      ? h(
          "ul.rows",
          examples.map((example, key) => h(Example, { key, job, ...example })),
        )
      : h("p.empty", "None is kept for this version."),
  );
}

function Example({ job, conversation, message, inputs, calls }) {
  const summary = h(
    "div.lines",
    job || !message ? h("span.clipped.signature", conversation) : h("q.clipped", message),
    h(Values, { of: inputs }),
  );
  return h(
    "li",
    h(
      Fold,
      { summary },
      h("p.soft", `In ${conversation}: ${message}`),
      calls.map(({ step, tool, args, result }, key) =>
        h(
          "div.lines",
          { key },
          h("b.signature", `${step}. ${tool}`),
          h(Values, { of: args }),
          h(Block, { label: `Result of step ${step}` }, result),
        ),
      ),
    ),
  );
}

const CHECK_ORDER = ["fail", "skipped", "pass"];

/** Sums up the checks and the fit in one line, which opens into the list. A failure opens it. */
export function Checks({ kata: { checks, support, fit, confidence, job } }) {
  const tally = (status) => checks.filter((check) => check.status === status).length;
  const [failed, skipped, passed] = CHECK_ORDER.map(tally);
  const line = [
    `${passed} of ${checks.length} checks pass`,
    failed && `${failed} failed`,
    skipped && `${skipped} skipped`,
    support && `seen in ${count(support, job ? "tick" : "conversation")}`,
    support > 1 && `fit ${percent(fit)} · confidence ${confidence.toFixed(2)}`,
  ];
  const rank = (check) => CHECK_ORDER.indexOf(check.status);
  const sorted = checks.toSorted((a, b) => rank(a) - rank(b));
  return h(
    "section.checked",
    { "aria-label": "Checks" },
    h(
      Fold,
      { summary: h("span.soft", line.filter(Boolean).join(" · ")), open: failed > 0 },
      h("p.soft", "The checks call no real tool, and they run again when you approve."),
      h(
        "ul.checks",
        sorted.map((check) => h(Check, { key: check.name, ...check })),
      ),
    ),
  );
}

function Check({ name, status, detail }) {
  const { icon, tone } = outcome(status);
  return h(
    "li",
    h(
      "details",
      h(
        "summary",
        { "data-tone": tone, "aria-label": `${name}: ${status}` },
        h(Icon, { name: icon }),
        name.replaceAll("_", " "),
        status === "skipped" && h("span.soft", "skipped"),
      ),
      h("p.soft", h(Prose, { text: sentence(detail) })),
    ),
  );
}

const tokens = (value) => count(Math.round(value), "token");

/** Returns what the routine costs without the kata, as a label and a value. */
function costByHand({ baseline, duty }) {
  if (duty) {
    const tick = duty.figures.tick;
    return (
      tick?.requests > 0 && [
        "One tick by the model alone",
        `${count(tick.requests, "request")}, ${tokens(tick.tokens)}`,
      ]
    );
  }
  return (
    baseline && [
      `By hand, each time (${baseline.measured ? "measured" : "estimated"})`,
      tokens(baseline.tokens) + (baseline.seconds ? `, ${number(baseline.seconds)} s` : ""),
    ]
  );
}

function savedSoFar({ savings, job }) {
  const priced = (value) =>
    isUnpriced(savings) ? "unknown: never measured by hand" : tokens(value);
  return [
    [`Saved by ${count(savings.runs, "run")}`, count(savings.requests, "request")],
    ["In tokens", priced(savings.tokens)],
    !job && ["Spent on offering it as a tool", tokens(savings.schema_tokens)],
    !job && ["Saved, less that", priced(savings.net_tokens)],
    !job && ["Still done by hand", count(savings.missed, "time")],
  ];
}

export function Savings({ kata }) {
  const rows = [costByHand(kata), ...(kata.version_in_use ? savedSoFar(kata) : [])].filter(Boolean);
  return (
    rows.length > 0 &&
    h(
      Panel,
      { title: "Savings", aside: "estimated" },
      h(
        "dl.ledger",
        rows.map(([key, value]) => h("div", { key }, h("dt.soft", key), h("dd", value))),
      ),
    )
  );
}

export function Schemas({ kata }) {
  const schemas = { "Input schema": kata.input_schema, "Output schema": kata.output_schema };
  return h(
    Panel,
    { title: "Schemas" },
    h(
      "ul.rows",
      Object.entries(schemas).map(([label, schema]) =>
        h(
          "li",
          { key: label },
          h(Fold, { summary: label }, h(Block, { label }, JSON.stringify(schema, null, 2))),
        ),
      ),
    ),
  );
}

export function Changes({ kata: { changes, version } }) {
  return (
    changes &&
    h(
      Panel,
      { title: `From version ${changes.from} to ${version}` },
      changes.diff.length
        ? h(Diff, { lines: changes.diff })
        : h("p.empty", "Its inputs and steps read the same."),
    )
  );
}

export function Versions({ kata, show }) {
  const aside = h("a.more", { href: `#audit?kata=${kata.id}` }, "Audit log");
  return h(
    Panel,
    { title: "Versions", aside },
    h(
      "ul.rows",
      kata.versions.toReversed().map((one) =>
        h(
          "li",
          { key: one.number },
          h(
            "button.row.version",
            {
              type: "button",
              "aria-current": one.number === kata.version,
              onClick: () => show(kata, one.number),
            },
            h("b", `Version ${one.number}`),
            h("span.soft", one.origin, one.approved && `, approved by ${one.approved_by}`),
            h(Mark, standing(kata, one.number)),
            h(When, { at: one.created }),
          ),
        ),
      ),
    ),
  );
}
