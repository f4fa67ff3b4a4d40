// What the owner can do with the version on screen, and what is said once it is done.
import { Input, React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Action, Confirm, firstClickOnly } from "./parts.js";

/** Each takes the kata as it now is, and as it was. */
export const DONE = {
  approve: ({ name, job, job_name, idle }) =>
    job
      ? `Approved. ${idle ?? `Kata takes the job “${job_name}” from its next tick.`}`
      : `Approved. From its next conversation the agent has \`kata_${name}\`.`,
  reject: ({ status }) =>
    status === "rejected"
      ? "Rejected. It will not be proposed again."
      : "Rejected the waiting version.",
  discard: ({ pending }) => `Discarded your edits. Version ${pending} waits, as it was proposed.`,
  reopen: ({ pending }) =>
    pending ? "It waits for you again." : "Reopened. It stays off until you enable it.",
  disable: ({ job }) =>
    job
      ? "Disabled. The model has the job again."
      : "Disabled. Conversations under way cannot run it either.",
  enable: ({ version, idle }) => `Enabled, at version ${version}. ${idle ?? ""}`,
  rollback: ({ name, version }, was) =>
    `Version ${version} is in use again. ${consequences(was, name, "is now").join(" ")}`,
  trust: () => "Trusted. This version runs unasked, unless the guard objects to a step.",
  untrust: () => "Hermes asks you before each run again.",
  edit: ({ pending }) => `Saved as version ${pending}. Nothing changes until you approve it.`,
};

/** Says what else changes when another version, of this name, is put in use. */
function consequences(kata, name, becomes) {
  const prefix = kata.job ? "" : "kata_";
  const isOff = kata.version_in_use && kata.status !== "active";
  const isRenamed = kata.version_in_use && name !== kata.name;
  return [
    isOff && `The ${kata.status} kata ${becomes} active.`,
    isRenamed && `\`${prefix}${kata.name}\` ${becomes} \`${prefix}${name}\`.`,
    kata.trusted && `It ${becomes} untrusted.`,
  ].filter(Boolean);
}

/** Tells which decisions are open. Each is about the version on screen, and no other. */
function openDecisions(kata) {
  const { version, status } = kata;
  const may = (event) => kata.may_be.includes(event);
  const waits = version === kata.pending;
  const isCurrent = version === kata.current_version;
  const isInUse = version === kata.version_in_use && status !== "rejected";
  const wasApproved = kata.versions.some((one) => one.number === version && one.approved);
  const isNewest = version === kata.versions.at(-1).number;
  const alwaysAsks = kata.steps.some((step) => step.stops); // so trust would change nothing
  return {
    approve: waits,
    rollback: wasApproved && !isInUse && may("rolled_back"),
    enable: isInUse && may("enabled"),
    reopen: status === "rejected" ? isCurrent : kata.can_reopen && isNewest,
    untrust: isInUse && kata.trusted,
    trust: isInUse && !kata.trusted && kata.needs_approval && !alwaysAsks,
    edit: isCurrent && status !== "rejected",
    discard: waits && status === "candidate" && kata.origin === "edited",
    disable: isInUse && may("disabled"),
    reject: waits || (isCurrent && may("rejected")),
  };
}

export function Decision({ kata, act, busy, edit }) {
  const [name, setName] = React.useState(kata.proposed_name);
  const { version } = kata;
  const can = openDecisions(kata);
  const fails = kata.checks.some((check) => check.status === "fail");
  const warned = can.approve || can.rollback ? consequences(kata, name, "will be") : [];

  const label = (verb, text) => (busy === verb ? "Working…" : text);
  const button = (verb, text, look) =>
    can[verb] && h(Action, { ...look, onClick: () => act(verb) }, label(verb, text));
  const confirmed = (verb, text, question) =>
    can[verb] && h(Confirm, { question, onConfirm: () => act(verb) }, label(verb, text));
  const approve = (event) => {
    event.preventDefault();
    act("approve", { name });
  };
  return h(
    "form.decision",
    { onSubmit: approve, onClickCapture: firstClickOnly, "aria-label": "Decision" },
    can.approve && h(Name, { isTool: !kata.job, name, setName }),
    h(
      "div.buttons",
      can.approve &&
        h(
          Action,
          { type: "submit", disabled: fails },
          label("approve", kata.version_in_use ? `Approve version ${version}` : "Approve"),
        ),
      button("rollback", `Roll back to version ${version}`),
      button("enable", "Enable"),
      button("reopen", "Reopen"),
      button("untrust", "Untrust", { outlined: true }),
      confirmed("trust", "Trust", "Run it unasked?"),
      can.edit && h(Action, { outlined: true, onClick: edit }, "Edit"),
      confirmed("discard", "Discard edits", "Really discard?"),
      button("disable", "Disable", { outlined: true }),
      confirmed("reject", "Reject", "Really reject?"),
    ),
    warned.length > 0 &&
      h(
        "p.soft",
        h(Prose, { text: `If you ${can.approve ? "approve" : "roll back"}: ${warned.join(" ")}` }),
      ),
  );
}

function Name({ isTool, name, setName }) {
  return h(
    "label.name",
    h("span.soft", { "aria-hidden": true }, isTool ? "kata_" : "name"),
    h(Input, {
      "aria-label": isTool ? "Tool name" : "Name",
      value: name,
      spellCheck: false,
      onChange: (event) => setName(event.target.value),
    }),
  );
}

/** Delete stands at the foot of the page, where no other button takes turns with it. */
export function Deletion({ kata: { status, version, current_version }, act }) {
  if (status === "active" || version !== current_version) return null;
  const onConfirm = () => act("delete", { status });
  return h(
    "div.buttons",
    { onClickCapture: firstClickOnly },
    h(Confirm, { question: "Really delete?", onConfirm }, "Delete"),
    h(
      "p.soft",
      "This removes its versions, examples and runs. Kata may then propose the routine again.",
    ),
  );
}
