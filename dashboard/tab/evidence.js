// The panels beside a kata's diagram.
import { h } from "./host.js";
import { Icon } from "./icons.js";
import { Prose } from "./markdown.js";
import { Block, Diff, Fold, Mark, Panel, Values, When } from "./parts.js";
import { count, isUnpriced, number, outcome, sentence, standing } from "./words.js";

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

export function Checks({ kata: { checks } }) {
  const rank = (check) => ["fail", "skipped", "pass"].indexOf(check.status);
  return h(
    Panel,
    { title: "Checks", aside: "no real tool is called" },
    h(
      "ul.checks",
      checks
        .toSorted((a, b) => rank(a) - rank(b))
        .map(({ name, status, detail }) => {
          const { icon, tone } = outcome(status);
          return h(
            "li",
            { key: name },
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
        }),
    ),
  );
}

export function Savings({ kata: { baseline, savings, schema_tokens, version_in_use, job } }) {
  const tokens = (value) => count(Math.round(value), "token");
  const priced = (value) =>
    isUnpriced(savings) ? "unknown: never measured by hand" : tokens(value);
  const rows = [
    baseline && [
      `By hand, each time (${baseline.measured ? "measured" : "estimated"})`,
      tokens(baseline.tokens) + (baseline.seconds ? `, ${number(baseline.seconds)} s` : ""),
    ],
    !job && ["Its schema, in every request", tokens(schema_tokens)],
    ...(version_in_use
      ? [
          [`Saved by ${count(savings.runs, "run")}`, count(savings.requests, "request")],
          ["In tokens", priced(savings.tokens)],
          !job && ["Spent on its schema", tokens(savings.schema_tokens)],
          !job && ["Net of its schema", priced(savings.net_tokens)],
          !job && ["Still done by hand", count(savings.missed, "time")],
        ]
      : []),
  ];
  return h(
    Panel,
    { title: "Savings", aside: "estimated" },
    h(
      "dl.ledger",
      rows
        .filter(Boolean)
        .map(([key, value]) => h("div", { key }, h("dt.soft", key), h("dd", value))),
    ),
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
