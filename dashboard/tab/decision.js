// What the owner can do with the version on screen, and what is said once it is done.
import { Input, React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Action, Confirm } from "./parts.js";

/** Each takes the kata as it now is, and as it was. */
export const DONE = {
  approve: ({ name, job }) =>
    job
      ? "Approved. It takes the job's next tick."
      : `Approved. From its next conversation the agent has \`kata_${name}\`.`,
  reject: ({ status }) =>
    status === "rejected"
      ? "Rejected. It will not be proposed again."
      : "Rejected the waiting version.",
  reopen: ({ pending }) => (pending ? "It waits for you again." : "Reopened. It is disabled."),
  disable: ({ job }) =>
    job
      ? "Disabled. The model has the job again."
      : "Disabled. Conversations under way cannot run it either.",
  enable: ({ version }) => `Enabled, at version ${version}.`,
  rollback: ({ name, version }, was) =>
    `Version ${version} is in use again. ${consequences(was, name, "is now").join(" ")}`,
  trust: () => "Trusted. This version runs unasked, unless the guard objects to a step.",
  untrust: () => "Hermes asks you before each run again.",
  edit: ({ pending }) => `Saved as version ${pending}. Nothing changes until you approve it.`,
};

/** What else changes when another version, of this name, is put in use. */
function consequences(kata, name, becomes) {
  const prefix = kata.job ? "" : "kata_";
  const isOff = kata.version_in_use && kata.status !== "active";
  return [
    isOff && `The ${kata.status} kata ${becomes} active.`,
    kata.version_in_use &&
      name !== kata.name &&
      `\`${prefix}${kata.name}\` ${becomes} \`${prefix}${name}\`.`,
    kata.trusted && `It ${becomes} untrusted.`,
  ].filter(Boolean);
}

export function Decision({ kata, act, busy, edit }) {
  const [name, setName] = React.useState(kata.proposed_name);
  const { version, version_in_use: inUse, status } = kata;
  const may = (event) => kata.may_be.includes(event);
  const waits = version === kata.pending;
  const isInUse = version === inUse && status !== "rejected";
  const wasApproved = kata.versions.some((one) => one.number === version && one.approved);
  const canReturn = wasApproved && !isInUse && may("rolled_back");
  const canReject = waits || (may("rejected") && isInUse && !kata.pending);
  const canReopen =
    status === "rejected" || (kata.can_reopen && version === kata.versions.at(-1).number);
  const fails = kata.checks.some((check) => check.status === "fail");
  const warned = waits || canReturn ? consequences(kata, name, "will be") : [];

  const label = (verb, text) => (busy === verb ? "Working…" : text);
  const button = (verb, text, outlined, body) =>
    h(Action, { outlined, onClick: () => act(verb, body) }, label(verb, text));
  const confirmed = (verb, text, question, body) =>
    h(Confirm, { question, onConfirm: () => act(verb, body) }, label(verb, text));
  const approve = (event) => {
    event.preventDefault();
    act("approve", { version, name });
  };
  return h(
    "form.decision",
    { onSubmit: approve, "aria-label": "Decision" },
    waits &&
      h(
        "label.name",
        h("span.soft", { "aria-hidden": true }, kata.job ? "name" : "kata_"),
        h(Input, {
          "aria-label": kata.job ? "Name" : "Tool name",
          value: name,
          spellCheck: false,
          onChange: (event) => setName(event.target.value),
        }),
      ),
    h(
      "div.buttons",
      waits &&
        h(
          Action,
          { type: "submit", disabled: fails },
          label("approve", inUse ? `Approve version ${version}` : "Approve"),
        ),
      canReturn && button("rollback", `Roll back to version ${version}`, false, { version }),
      may("enabled") && button("enable", isInUse ? "Enable" : `Enable version ${inUse}`, !isInUse),
      canReopen && button("reopen", "Reopen"),
      isInUse && kata.trusted && button("untrust", "Untrust", true),
      isInUse &&
        !kata.trusted &&
        kata.needs_approval &&
        !kata.steps.some((step) => step.stops) && // trust would change nothing
        confirmed("trust", "Trust", "Run it unasked?", { version }),
      (waits || (isInUse && !kata.pending)) && h(Action, { outlined: true, onClick: edit }, "Edit"),
      may("disabled") && button("disable", "Disable", true),
      canReject && confirmed("reject", "Reject", "Really reject?", { version }),
      status !== "active" &&
        (!inUse || version === inUse) &&
        confirmed("delete", "Delete", "Delete for good?"),
    ),
    warned.length > 0 &&
      h(
        "p.soft",
        h(Prose, { text: `If you ${waits ? "approve" : "roll back"}: ${warned.join(" ")}` }),
      ),
  );
}
