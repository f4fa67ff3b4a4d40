// One version of a kata: first what decides it, then the steps, then the evidence.
import { Address } from "./address.js";
import { route, useAction, useResource } from "./api.js";
import { Signature } from "./cards.js";
import { DONE, Decision, Deletion } from "./decision.js";
import { Diagram } from "./diagram.js";
import { Editor, isEmpty, keepTyped, typedInto } from "./editor.js";
import { Changes, Checks, Examples, Savings, Schemas, Versions } from "./evidence.js";
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Action, Failure, Loaded, Mark, News, Notice, Panel, Title } from "./parts.js";
import { Runs } from "./runs.js";
import { HiddenAlarms, Rule, Summary } from "./summary.js";
import { TRUSTED, idleReason, sentence, standing } from "./words.js";

const FINAL_VERBS = ["approve", "reject"];

/** With `onDecided`, an approval or a rejection is passed on and the page is not shown again. */
export function KataPage({ id, onDecided }) {
  const { view, version, replace } = React.useContext(Address);
  const [{ loads, news, at }, setShown] = React.useState({ loads: 0 });
  const show = (kata, number, { text, edit } = {}) => {
    // The address takes the id, since the name may just have changed.
    replace(route(`${view}/${kata.id}/${number ?? ""}`, { edit }));
    setShown({ loads: loads + 1, news: text, at: `${kata.id}/${number}` });
  };
  const done = (now, verb, was) => {
    if (verb === "delete") return replace(`audit?kata=${now.id}`);
    if (verb === "edit") keepTyped(was, {});
    const text = DONE[verb](now, was);
    if (onDecided && FINAL_VERBS.includes(verb)) return onDecided(`${now.name}: ${text}`);
    return show(now, ["edit", "discard"].includes(verb) ? now.pending : was.version, { text });
  };
  const here = `${id}/${version}`;
  return h(Version, {
    key: `${here} ${loads}`,
    id,
    version,
    news: at === here && news,
    show,
    done,
  });
}

function Version({ id, version, news, show, done }) {
  const { query } = React.useContext(Address);
  // A refresh keeps to the version on screen: the one that gets approved must be the one read.
  const at = (number) => route(`katas/${id}`, { version: number });
  const resource = useResource(at(version), (kata) => at(kata.version));
  const action = useAction((now, verb) => done(now, verb, resource.data));
  return h(Loaded, { resource }, (kata) => {
    const act = (verb, more) =>
      action.run(verb, `katas/${kata.id}/${verb}`, { version: kata.version, ...more });
    return h(query.edit ? Editing : Review, { kata, news, show, act, action });
  });
}

function Editing({ kata, act, action }) {
  const { query, set } = React.useContext(Address);
  const open = (edit) => {
    action.forget();
    set({ edit });
  };
  const save = (changes) => act("edit", { changes });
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
      h(
        "div.stack",
        kata.duty?.rule.length > 0 &&
          h(Panel, { title: "Its rule" }, h("div.prose", h(Rule, kata.duty))),
        h(Steps, { kata }),
      ),
    ),
  );
}

function Review({ kata, news, show, act, action }) {
  const { set } = React.useContext(Address);
  const edit = () => {
    action.forget();
    set({ edit: "fields" });
  };
  const suggest = (limit) => {
    keepTyped(kata, { ...typedInto(kata), wake_if: [...kata.duty.wake_if, limit].join("\n") });
    edit();
  };
  const canEdit = kata.version === kata.current_version && kata.status !== "rejected";
  const again = h(Action, { outlined: true, onClick: () => show(kata) }, "Review again");
  return h(
    React.Fragment,
    h(
      "header.head",
      h(Heading, { kata }),
      h(HiddenAlarms, { kata }),
      h(Decision, { kata, act, busy: action.busy, edit }),
    ),
    h(News, news),
    h(Failure, { error: action.error, action: again }),
    h(Faults, { kata }),
    h(OtherVersions, { kata, show }),
    h(Summary, { kata, suggest: canEdit && suggest }),
    h(Evidence, { kata, show }),
    h(Checks, { kata }),
    h(Deletion, { kata, act }),
  );
}

function Evidence({ kata, show }) {
  const waits = kata.version === kata.pending;
  return h(
    "div.columns",
    h(
      "div.stack",
      waits && h(Changes, { kata }),
      h(Steps, { kata }),
      !waits && h(Changes, { kata }),
      kata.version_in_use && h(Runs, { kata }),
    ),
    h(
      "div.stack",
      h(Examples, { kata }),
      h(Savings, { kata }),
      !kata.job && h(Schemas, { kata }),
      h(Versions, { kata, show }),
    ),
  );
}

function Steps({ kata }) {
  if (!kata.steps.length)
    return h(Panel, { title: "Steps" }, h("p.empty", "It has none: this job needs no tool call."));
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

/** Says why the kata does not run, or cannot be approved. */
function Faults({ kata }) {
  const failed = kata.checks.filter((check) => check.status === "fail");
  const faults = [
    kata.reason && `It is ${kata.status}: ${kata.reason}`,
    ...failed
      .filter(({ detail }) => !kata.reason.includes(detail))
      .map(({ name, detail }) => `It fails the check "${name.replaceAll("_", " ")}": ${detail}`),
  ].filter(Boolean);
  const idle = idleReason(kata);
  return h(
    React.Fragment,
    faults.length > 0 && h(Notice, { tone: "bad", icon: "cross" }, faults.map(sentence).join("\n")),
    idle && h(Notice, { tone: "warn", icon: "pause" }, idle),
  );
}

/** Leads to a version that waits, to the one that could be enabled, and to unsaved typing. */
function OtherVersions({ kata, show }) {
  const { version, pending, version_in_use: inUse } = kata;
  const notice = (text, label, number, options) => {
    const action = h(Action, { outlined: true, onClick: () => show(kata, number, options) }, label);
    return h(Notice, { key: text, tone: "info", icon: "clock", action }, text);
  };
  const unsaved = kata.versions.filter(({ number }) => !isEmpty(typedInto(kata, number)));
  const isOff = kata.may_be.includes("enabled");
  return [
    pending &&
      pending !== version &&
      notice(`Version ${pending} waits for you.`, "Review it", pending),
    isOff &&
      inUse !== version &&
      notice(`Version ${inUse} can be enabled as it was.`, `Open version ${inUse}`, inUse),
    ...unsaved.map(({ number }) =>
      notice(
        `You typed changes to version ${number} that are not saved.`,
        "Go on editing",
        number,
        {
          edit: "document" in typedInto(kata, number) ? "file" : "fields",
        },
      ),
    ),
  ];
}
