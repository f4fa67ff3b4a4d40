// The audit log, with its filters.
import { useResource } from "./api.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import {
  Action,
  Choice,
  Failure,
  Fold,
  KataFilter,
  Loaded,
  Mark,
  News,
  Paged,
  Panel,
  Values,
  When,
} from "./parts.js";
import { Decisions } from "./runs.js";
import { number, outcome } from "./words.js";

const LOGS = { "": "Both", lifecycle: "Lifecycle", guard: "Guard" };
const ACTORS = "dashboard shell chat agent job kata";
const EVENTS = `proposed revised withdrawn approved rejected revision_rejected reopened trusted
  untrusted disabled enabled rolled_back stale suspended deleted forgot restored lesson_proposed
  lesson_approved lesson_rejected lesson_reopened retirement_suggested
  allow log_only escalate deny call_approved call_refused`;

const anyOf = (names) =>
  Object.fromEntries([
    ["", "Any"],
    ...names.split(/\s+/).map((name) => [name, outcome(name).label]),
  ]);

export function Audit() {
  const [checks, setChecks] = React.useState(0);
  const choice = (label, name, options) => h(Choice, { label, name, options });
  const aside = h(Action, { outlined: true, onClick: () => setChecks(checks + 1) }, "Verify");
  return h(
    React.Fragment,
    checks > 0 && h(Verification, { key: checks }),
    h(
      Panel,
      { title: "Audit log", aside },
      h(
        "div.filters",
        h(KataFilter),
        choice("Log", "chain", LOGS),
        choice("Event", "event", anyOf(EVENTS)),
        choice("Actor", "actor", anyOf(ACTORS)),
      ),
      h(Paged, { path: "audit", empty: "Nothing is logged." }, (entry) =>
        h(Entry, { key: entry.id, ...entry }),
      ),
    ),
  );
}

function Entry({ at, actor, event, kata, name, detail: { decisions = [], ...detail } }) {
  const then = detail.name && detail.name !== name && `then named ${detail.name}`;
  const gist = [then, detail.version && `version ${detail.version}`, detail.call];
  const reason = detail.reason !== name && detail.reason;
  const summary = h(
    "span.entry",
    h("span", h(Mark, outcome(event))),
    h(
      "span.clipped",
      h("b.signature", name),
      " ",
      h(
        "span.soft",
        [...gist, reason && " "].filter(Boolean).join(" · "),
        reason && h(Prose, { text: String(reason) }),
      ),
    ),
    h("span.soft", `by ${actor}`),
    h(When, { at }),
  );
  const said = Object.entries(detail).filter(([, value]) => value !== "");
  return h(
    "li",
    h(
      Fold,
      { summary },
      h(Values, { of: { at: new Date(at * 1000).toLocaleString(), ...Object.fromEntries(said) } }),
      h(Decisions, { decisions }),
      name &&
        !["deleted", "withdrawn"].includes(event) &&
        h("a.more", { href: `#katas/${kata}` }, `Open ${name}`),
    ),
  );
}

function Verification() {
  return h(
    Loaded,
    { resource: useResource("audit/verify", () => null) },
    ({ intact, entries, faults }) =>
      intact
        ? h(News, `The log is intact. Entries checked: ${number(entries)}.`)
        : h(Failure, { error: faults.slice(0, 10).join(" ") }),
  );
}
