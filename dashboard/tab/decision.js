// What the owner can do with the version on screen.
import { Input, React, h } from "./host.js";
import { Action } from "./parts.js";

const { useState } = React;

export function Decision({ kata, action }) {
  const [name, setName] = useState(kata.proposed_name);
  const { version, version_in_use: inUse } = kata;
  const may = (event) => kata.may_be.includes(event);
  const act = (verb, body) => action.run(verb, `katas/${kata.id}/${verb}`, body);
  const label = (verb, text) => (action.busy === verb ? "Validating…" : text);
  const waits = version === kata.pending;
  const wasApproved = kata.versions.some((one) => one.number === version && one.approved);
  const fails = kata.checks.some((check) => check.status === "fail");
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
        h("span.soft", { "aria-hidden": true }, "kata_"),
        h(Input, {
          "aria-label": "Tool name",
          value: name,
          spellCheck: false,
          onChange: (e) => setName(e.target.value),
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
      version === inUse &&
        may("enabled") &&
        h(Action, { onClick: () => act("enable") }, label("enable", "Enable")),
      version !== inUse &&
        wasApproved &&
        may("rolled_back") &&
        h(
          Action,
          { onClick: () => act("rollback", { version }) },
          label("rollback", `Roll back to version ${version}`),
        ),
      may("disabled") && h(Action, { outlined: true, onClick: () => act("disable") }, "Disable"),
      (waits || (may("rejected") && version === inUse && !kata.pending)) &&
        h(Reject, { onConfirm: () => act("reject", { version }) }),
    ),
  );
}

/** A rejection is for good, so it takes a second press, and a double click is not that. */
export function Reject({ onConfirm }) {
  const [asked, setAsked] = useState(false);
  return h(
    Action,
    {
      outlined: !asked,
      destructive: asked,
      onClick: (event) => (asked ? event.detail < 2 && onConfirm() : setAsked(true)),
      onBlur: () => setAsked(false),
    },
    asked ? "Reject for good?" : "Reject",
  );
}
