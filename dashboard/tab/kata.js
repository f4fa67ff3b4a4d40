// One version of a kata: first what decides it, then the steps, then the evidence.
import { Address } from "./address.js";
import { route, useAction, useResource } from "./api.js";
import { Signature } from "./cards.js";
import { DONE, Decision } from "./decision.js";
import { Diagram } from "./diagram.js";
import { Editor } from "./editor.js";
import { Changes, Checks, Examples, Savings, Schemas, Versions } from "./evidence.js";
import { React, h } from "./host.js";
import { Duty } from "./jobs.js";
import { Prose } from "./markdown.js";
import {
  Action,
  Failure,
  Loaded,
  Mark,
  News,
  Notice,
  Panel,
  Tile,
  Title,
  Warnings,
} from "./parts.js";
import { Runs } from "./runs.js";
import { EFFECTS, TRUSTED, count, number, percent, sentence, standing } from "./words.js";

export function KataPage({ id }) {
  const { version, replace } = React.useContext(Address);
  const [{ loads, news, at }, setShown] = React.useState({ loads: 0 });
  const show = (kata, number, text) => {
    replace(`katas/${kata.id}/${number ?? ""}`); // by id, since its name may just have changed
    setShown({ loads: loads + 1, news: text, at: `${kata.id}/${number}` });
  };
  const here = `${id}/${version}`;
  return h(Version, { key: `${here} ${loads}`, id, version, news: at === here && news, show });
}

function Version({ id, version, news, show }) {
  const { query, set, replace } = React.useContext(Address);
  // A refresh keeps to the version on screen: the one that gets approved must be the one read.
  const at = (number) => route(`katas/${id}`, { version: number });
  const resource = useResource(at(version), (kata) => at(kata.version));
  const action = useAction((now, verb) => {
    if (verb === "delete") return replace(`audit?kata=${now.id}`);
    const shown = { edit: now.pending, enable: now.version }[verb] ?? resource.data.version;
    return show(now, shown, DONE[verb](now, resource.data));
  });
  const again = h(Action, { outlined: true, onClick: () => show(resource.data) }, "Review again");
  return h(Loaded, { resource }, (kata) => {
    const act = (verb, body) => action.run(verb, `katas/${kata.id}/${verb}`, body);
    const open = (edit) => {
      action.forget();
      set({ edit });
    };
    const save = (changes) => act("edit", { version: kata.version, changes });
    if (query.edit)
      return h(
        React.Fragment,
        h(Heading, { kata }),
        h(
          "div.columns",
          h(
            Editor,
            { kata, asFile: query.edit === "file", open, save },
            h(Failure, { error: action.error }),
          ),
          h(Steps, { kata }),
        ),
      );
    return h(
      React.Fragment,
      h(
        "header.head",
        h(Heading, { kata }),
        h(Decision, { kata, act, busy: action.busy, edit: () => open("fields") }),
      ),
      h(News, news),
      h(Failure, { error: action.error, action: again }),
      h(Verdicts, { kata }),
      h(Cautions, { kata, show }),
      h(Evidence, { kata, show }),
    );
  });
}

function Evidence({ kata, show }) {
  const waits = kata.version === kata.pending;
  return h(
    "div.columns",
    h(
      "div.stack",
      waits && h(Changes, { kata }),
      kata.duty && h(Duty, kata),
      h(Steps, { kata }),
      !waits && h(Changes, { kata }),
      kata.version_in_use && h(Runs, { kata }),
    ),
    h(
      "div.stack",
      h(Examples, { kata }),
      h(Checks, { kata }),
      h(Savings, { kata }),
      !kata.job && h(Schemas, { kata }),
      h(Versions, { kata, show }),
    ),
  );
}

function Steps({ kata }) {
  const aside = kata.flows.length > 0 && "arrows show where each value comes from";
  const place = kata.folder && h("p.place.soft", "It always acts in ", h("code", kata.folder));
  return h(Panel, { title: "Steps", aside }, place, h(Diagram, { kata }));
}

function Heading({ kata }) {
  const { version, version_in_use: inUse } = kata;
  const other = inUse && inUse !== version && ` · the kata is ${kata.status}, at version ${inUse}`;
  return h(
    "div.lines",
    h(Title, h(Signature, { ...kata, name: kata.proposed_name })),
    h(
      "p.meta",
      h(Mark, standing(kata, version)),
      kata.trusted && !other && h(Mark, TRUSTED),
      `#${kata.id} · version ${version}, ${kata.origin}${other || ""}`,
    ),
    h("p.description", h(Prose, { text: kata.description })),
  );
}

function Cautions({ kata, show }) {
  const review = h(
    Action,
    { outlined: true, onClick: () => show(kata, kata.pending) },
    "Review it",
  );
  const failed = kata.checks.filter((check) => check.status === "fail");
  const faults = [
    kata.reason && `It is ${kata.status}: ${kata.reason}`,
    ...failed
      .filter(({ detail }) => !kata.reason.includes(detail))
      .map(({ name, detail }) => `It fails the check "${name.replaceAll("_", " ")}": ${detail}`),
  ].filter(Boolean);
  return h(
    React.Fragment,
    faults.length > 0 && h(Notice, { tone: "bad", icon: "cross" }, faults.map(sentence).join("\n")),
    kata.pending &&
      kata.pending !== kata.version &&
      h(
        Notice,
        { tone: "info", icon: "clock", action: review },
        `Version ${kata.pending} waits for you.`,
      ),
    h(Warnings, { of: kata.warnings }),
  );
}

function asking({ steps, job, needs_approval }) {
  const stopped = (verdict) => steps.find((step) => step.stops?.verdict === verdict)?.step;
  const [denied, escalated] = [stopped("deny"), stopped("escalate")];
  if (denied) return `cannot run: step ${denied} is denied`;
  if (escalated)
    return job
      ? `step ${escalated} is left to the model`
      : `step ${escalated} asks, even if trusted`;
  if (job) return "runs unattended in its job";
  return needs_approval ? "Hermes asks you before each run" : "runs without asking";
}

function requests({ duty, baseline }) {
  if (duty) {
    const { ticks, requests: made, saved } = duty.rehearsal;
    return ticks
      ? { value: `${made} → ${made - saved}`, children: `in ${count(ticks, "recorded tick")}` }
      : { value: "unknown", children: "no tick is recorded" };
  }
  return baseline?.requests
    ? { value: `${number(baseline.requests)} → 1`, children: "by hand → as a kata" }
    : { value: "1 a run", children: "not measured by hand" };
}

function Verdicts({ kata }) {
  const { icon, tone, title } = EFFECTS[kata.effect];
  const tally = (status) => kata.checks.filter((check) => check.status === status).length;
  const [passed, failed, skipped] = ["pass", "fail", "skipped"].map(tally);
  const others = [failed && `${failed} failed`, skipped && `${skipped} skipped`].filter(Boolean);
  return h(
    "div.tiles.verdicts",
    h(Tile, { label: "Effect", value: title, icon, tone }, asking(kata)),
    h(
      Tile,
      { label: "Seen in", value: count(kata.support, kata.job ? "tick" : "conversation") },
      kata.support > 1
        ? `fit ${percent(kata.fit)} · confidence ${kata.confidence.toFixed(2)}`
        : "too few to measure its fit",
    ),
    h(Tile, { label: "Model requests", ...requests(kata) }),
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
