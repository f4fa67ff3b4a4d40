// One version of a kata: first what decides it, then the steps, then the evidence.
import { route, useAction, useResource } from "./api.js";
import { Signature } from "./cards.js";
import { Decision } from "./decision.js";
import { Diagram } from "./diagram.js";
import { Changes, Checks, Examples, Savings, Schemas, Versions } from "./evidence.js";
import { React, h } from "./host.js";
import {
  Action,
  Failure,
  Loaded,
  Mark,
  Notice,
  Panel,
  Prose,
  Tile,
  Title,
  Warnings,
} from "./parts.js";
import { Runs } from "./runs.js";
import { EFFECTS, STATES, count, number, percent, sentence } from "./words.js";

const DONE = {
  approve: ({ name }) => `Approved. From its next conversation the agent has kata_${name}.`,
  reject: ({ status }) =>
    status === "rejected"
      ? "Rejected. It will not be proposed again."
      : "Rejected the waiting version.",
  disable: () => "Disabled. Conversations under way cannot run it either.",
  enable: () => "Enabled.",
  rollback: ({ version }) => `Version ${version} is in use again.`,
};

export function KataPage({ id, version }) {
  const [shown, setShown] = React.useState({ version, loads: 0 });
  const show = (number, news) => setShown({ version: number, news, loads: shown.loads + 1 });
  return h(Version, { key: shown.loads, id, ...shown, show });
}

function Version({ id, version, news, show }) {
  // A refresh keeps to the version on screen: the one that gets approved must be the one read.
  const at = (number) => route(`katas/${id}`, { version: number });
  const resource = useResource(at(version), (kata) => at(kata.version));
  const action = useAction((kata, verb) => show(kata.version, DONE[verb](kata)));
  const again = h(Action, { outlined: true, onClick: () => show() }, "Review again");
  return h(Loaded, { resource }, (kata) =>
    h(
      React.Fragment,
      h("header.head", h(Heading, { kata }), h(Decision, { kata, action })),
      news && h(Notice, { tone: "good", icon: "check", role: "status" }, news),
      h(Failure, { error: action.error, action: again }),
      h(Verdicts, { kata }),
      h(Cautions, { kata, show }),
      h(
        "div.columns",
        h(
          "div.stack",
          kata.version === kata.pending && h(Changes, { kata }),
          h(
            Panel,
            {
              title: "Steps",
              aside: kata.flows.length > 0 && "arrows show where each value comes from",
            },
            h(Diagram, { kata }),
          ),
          kata.version !== kata.pending && h(Changes, { kata }),
          kata.version_in_use && h(Runs, { kata }),
        ),
        h(
          "div.stack",
          h(Examples, { kata }),
          h(Checks, { kata }),
          h(Savings, { kata }),
          h(Schemas, { kata }),
          h(Versions, { kata, show }),
        ),
      ),
    ),
  );
}

function Heading({ kata }) {
  const other = kata.version_in_use && kata.version_in_use !== kata.version;
  const inUse = other ? ` · version ${kata.version_in_use} is the approved one` : "";
  return h(
    "div.lines",
    h(Title, h(Signature, { name: kata.proposed_name, inputs: kata.inputs })),
    h(
      "p.meta",
      h(Mark, STATES[kata.status]),
      other &&
        kata.version === kata.pending &&
        h(Mark, { ...STATES.candidate, label: "this version waits" }),
      `#${kata.id} · version ${kata.version}, ${kata.origin}${inUse}`,
    ),
    h("p.description", kata.description),
  );
}

function Cautions({ kata, show }) {
  const other = (number, text, label) =>
    h(
      Notice,
      {
        tone: "info",
        icon: "clock",
        action: h(Action, { outlined: true, onClick: () => show(number) }, label),
      },
      text,
    );
  const failed = kata.checks.filter((check) => check.status === "fail");
  return h(
    React.Fragment,
    kata.reason && h(Notice, { tone: "bad" }, sentence(`It is ${kata.status}: ${kata.reason}`)),
    kata.pending &&
      kata.pending !== kata.version &&
      other(kata.pending, `Version ${kata.pending} waits for you.`, "Review it"),
    failed.map(({ name, detail }) =>
      h(
        Notice,
        { key: name, tone: "bad", icon: "cross" },
        h(Prose, { text: sentence(`It fails ${name}: ${detail}`) }),
      ),
    ),
    h(Warnings, { of: kata.warnings }),
  );
}

function Verdicts({ kata }) {
  const { icon, tone, title } = EFFECTS[kata.effect];
  const tally = (status) => kata.checks.filter((check) => check.status === status).length;
  const [passed, failed, skipped] = ["pass", "fail", "skipped"].map(tally);
  const others = [failed && `${failed} failed`, skipped && `${skipped} skipped`].filter(Boolean);
  const byHand = kata.baseline?.requests;
  return h(
    "div.tiles.verdicts",
    h(
      Tile,
      { label: "Effect", value: title, icon, tone },
      kata.needs_approval ? "Hermes asks you before each run" : "runs without asking",
    ),
    h(
      Tile,
      { label: "Seen in", value: count(kata.support, "conversation") },
      kata.support > 1
        ? `fit ${percent(kata.fit)} · confidence ${kata.confidence.toFixed(2)}`
        : "too few to measure its fit",
    ),
    h(
      Tile,
      { label: "Model requests", value: byHand ? `${number(byHand)} → 1` : "1 a run" },
      byHand ? "by hand → as a kata" : "not measured by hand",
    ),
    h(
      Tile,
      {
        label: "Checks",
        value: `${passed} of ${kata.checks.length} pass`,
        ...(failed ? { icon: "cross", tone: "bad" } : { icon: "check", tone: "good" }),
      },
      others.join(", ") || "and run again at approval",
    ),
  );
}
