// The audit log, with its filters.
import { Address } from "./address.js";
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

const LOGS = { "": "Both", lifecycle: "Decisions and changes", guard: "Guard" };

/** Returns a filter's options: what the log holds, and what the address asks for. */
function anyOf(names = [], chosen) {
  const options = [...names, chosen].filter(Boolean).map((name) => [name, outcome(name).label]);
  return { "": "Any", ...Object.fromEntries(options) };
}

export function Audit() {
  const [checks, setChecks] = React.useState(0);
  const { query } = React.useContext(Address);
  const { events, actors } = useResource("audit/filters").data ?? {};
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
        choice("Event", "event", anyOf(events, query.event)),
        choice("Actor", "actor", anyOf(actors, query.actor)),
      ),
      h(Paged, { path: "audit", empty: "Nothing is logged." }, (entry) =>
        h(Entry, { key: entry.id, ...entry }),
      ),
    ),
  );
}

function Entry({ at, actor, event, kata, kata_exists, name, lesson, detail: whole }) {
  const { decisions = [], ...detail } = whole;
  const then = detail.name && detail.name !== name && `then named ${detail.name}`;
  const facts = [then, detail.version && `version ${detail.version}`, detail.call];
  const reason = detail.reason !== name && detail.reason;
  const summary = h(
    "span.entry",
    h("span", h(Mark, outcome(event))),
    h(
      "span.clipped",
      h("b.signature", lesson?.name ?? name),
      " ",
      h(
        "span.soft",
        [...facts, reason && " "].filter(Boolean).join(" · "),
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
      kata_exists && h("a.more", { href: `#katas/${kata}` }, `Open ${name}`),
      lesson && h("a.more", { href: `#lessons/${lesson.id}` }, `Open ${lesson.name}`),
    ),
  );
}

function Verification() {
  return h(
    Loaded,
    { resource: useResource("audit/verify", () => null) },
    ({ intact, entries, faults }) =>
      intact
        ? h(News, `The log is intact: none of its ${number(entries)} entries was changed.`)
        : h(Failure, { error: faults.slice(0, 10).join(" ") }),
  );
}
