// The audit log, with its filters.
import { useResource } from "./api.js";
import { Input, React, h } from "./host.js";
import { Decisions } from "./runs.js";
import { Action, Choice, Fold, Loaded, Mark, Notice, Paged, Panel, Values, When } from "./parts.js";
import { number, outcome } from "./words.js";

const LOGS = { "": "Both", lifecycle: "Lifecycle", guard: "Guard" };
const ACTORS = "dashboard shell chat agent kata";
const EVENTS = `proposed revised withdrawn approved rejected revision_rejected disabled enabled
  rolled_back stale suspended forgot lesson_proposed lesson_approved lesson_rejected
  retirement_suggested allow log_only escalate deny call_approved call_refused`;

const anyOf = (names) =>
  Object.fromEntries([
    ["", "Any"],
    ...names.split(/\s+/).map((name) => [name, outcome(name).label]),
  ]);

export function Audit({ filters }) {
  const [query, setQuery] = React.useState({
    kata: "",
    chain: "",
    event: "",
    actor: "",
    ...filters,
  });
  const [checks, setChecks] = React.useState(0);
  const set = (key) => (value) => setQuery({ ...query, [key]: value });
  const choice = (label, key, options) =>
    h(Choice, { label, options, value: query[key], onChange: set(key) });
  const setKata = (event) => set("kata")(event.target.value.trim());
  const aside = h(Action, { outlined: true, onClick: () => setChecks(checks + 1) }, "Verify");
  return h(
    React.Fragment,
    checks > 0 && h(Verification, { key: checks }),
    h(
      Panel,
      { title: "Audit log", aside },
      h(
        "div.filters",
        h(
          "label.field",
          h("span.label", "Kata"),
          h(Input, {
            defaultValue: query.kata,
            placeholder: "name or id",
            onBlur: setKata,
            onKeyDown: (event) => event.key === "Enter" && setKata(event),
          }),
        ),
        choice("Log", "chain", LOGS),
        choice("Event", "event", anyOf(EVENTS)),
        choice("Actor", "actor", anyOf(ACTORS)),
      ),
      h(Paged, { path: "audit", query, empty: "No entry matches." }, (entry) =>
        h(Entry, { key: entry.id, ...entry }),
      ),
    ),
  );
}

function Entry({ at, actor, event, kata, name, detail: { decisions = [], ...detail } }) {
  const gist = [detail.version && `version ${detail.version}`, detail.call, detail.reason];
  const summary = h(
    "span.entry",
    h("span", h(Mark, outcome(event))),
    h(
      "span.clipped",
      h("b.signature", name),
      " ",
      h("span.soft", gist.filter(Boolean).join(" · ")),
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
      name && h("a.more", { href: `#katas/${kata}` }, `Open ${name}`),
    ),
  );
}

function Verification() {
  return h(
    Loaded,
    { resource: useResource("audit/verify", () => null) },
    ({ intact, entries, faults }) =>
      intact
        ? h(
            Notice,
            { tone: "good", icon: "check", role: "status" },
            `The log is intact. Entries checked: ${number(entries)}.`,
          )
        : h(Notice, { tone: "bad", role: "alert" }, faults.slice(0, 10).join(" ")),
  );
}
