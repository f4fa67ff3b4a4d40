// Changing a kata, field by field or as its file. Saving makes a version that waits for approval.
import { useResource } from "./api.js";
import { Input, React, h } from "./host.js";
import { Action, Field, Loaded, Panel } from "./parts.js";
import { valueText } from "./words.js";

export function Editor({ kata, asFile, open, save, children }) {
  const submit = (event) => {
    event.preventDefault();
    const form = event.currentTarget;
    save(asFile ? { document: form.elements.document.value } : changesIn(form, kata));
  };
  const other = h(
    "button.more",
    { type: "button", onClick: () => open(asFile ? "fields" : "file") },
    asFile ? "Edit its fields" : "Edit its file",
  );
  return h(
    Panel,
    { title: `Edit version ${kata.version}`, aside: other },
    h(
      "form.editor",
      { onSubmit: submit },
      h(asFile ? File : Fields, { kata }),
      children,
      h(
        "div.buttons",
        h(Action, { type: "submit" }, "Save as a new version"),
        h(Action, { outlined: true, onClick: () => open("") }, "Cancel"),
      ),
    ),
  );
}

const field = (label, name, defaultValue, placeholder) =>
  h(Field, { label }, h(Input, { name, defaultValue, placeholder, spellCheck: false }));
const area = (label, type, props) =>
  h(Field, { label }, h(type, { "aria-label": label, ...props }));

function File({ kata }) {
  const resource = useResource(`katas/${kata.id}/file`, () => null);
  return h(Loaded, { resource }, ({ document }) =>
    area("Kata file", "textarea.signature", {
      name: "document",
      defaultValue: document,
      rows: 24,
      spellCheck: false,
    }),
  );
}

function Fields({ kata }) {
  return h(
    React.Fragment,
    field("Name", "name", kata.proposed_name),
    area("Description", "textarea", {
      name: "description",
      defaultValue: kata.description,
      rows: 4,
    }),
    kata.duty
      ? h(Answering, kata.duty)
      : field("Folder", "folder", kata.folder ?? "", "wherever it is called"),
    Object.entries(kata.input_schema.properties).map(([name, schema]) =>
      h(
        "fieldset",
        { key: name, "aria-label": `Input ${name}` },
        field("Input", `rename_input ${name}`, name),
        field("What it is", `describe_input ${name}`, schema.description),
        field("Default", `default ${name}`, valueText(schema.default ?? ""), "none"),
      ),
    ),
    !kata.duty &&
      h(
        "fieldset",
        field("Fixed text to make an input", "constant", "", "such as src"),
        field("The new input's name", "input", "", "such as folder"),
      ),
    JSON.stringify(kata.steps).includes("[REDACTED:") &&
      field("Variables for its secrets, in order", "secret", "", "such as API_TOKEN"),
    kata.steps.length > 1 &&
      h(
        "div.lines",
        h("span.label", "Steps to keep"),
        kata.steps.map(({ step, call }) =>
          h(
            "label.kept",
            { key: step },
            h("input", { type: "checkbox", name: "keep", value: step, defaultChecked: true }),
            h("span.clipped.signature", `${step}. ${call}`),
          ),
        ),
      ),
  );
}

function Answering({ wake_on, reply, always_ask }) {
  const [asks, setAsks] = React.useState(always_ask);
  const onChange = (event) => setAsks(event.target.checked);
  return h(
    React.Fragment,
    h(
      "label.kept",
      h("input", { type: "checkbox", name: "always_ask", checked: asks, onChange }),
      "Always ask the model, once the steps have run",
    ),
    h(
      "fieldset",
      { disabled: asks },
      area("Wake the model only on", "textarea", {
        name: "wake_on",
        defaultValue: wake_on.join("\n"),
        placeholder: "Texts, one a line. If none: on any result that it has not let pass before.",
        rows: 3,
      }),
      area("Otherwise reply", "textarea", {
        name: "reply",
        defaultValue: reply ?? "",
        placeholder: "What the model used to. [SILENT] delivers nothing.",
        rows: 3,
      }),
    ),
  );
}

/** The form holds the whole wish, so it starts from what was learned. */
function answeringIn({ always_ask, wake_on, reply }) {
  if (always_ask.checked) return { always_ask: true };
  return {
    as_learned: true,
    wake_on: wake_on.value.split("\n").filter((text) => text.trim()),
    reply: reply.value.trim() || null,
  };
}

/** Only what was changed is sent, so a description that Kata wrote goes on following the steps. */
function changesIn(form, kata) {
  const changed = new Map(
    [...form.elements]
      .filter((one) => one.name && one.value !== one.defaultValue)
      .map((one) => [one.name, one.value]),
  );
  const renamed = (name) => changed.get(`rename_input ${name}`) ?? name;
  const byInput = (change, nameOf) =>
    Object.fromEntries(
      kata.inputs
        .filter((name) => changed.has(`${change} ${name}`))
        .map((name) => [nameOf(name), changed.get(`${change} ${name}`)]),
    );
  const [input = "", constant = ""] = [changed.get("input"), changed.get("constant")];
  return {
    name: changed.get("name"),
    description: changed.get("description"),
    folder: changed.get("folder")?.trim(),
    ...(kata.duty && answeringIn(form.elements)),
    rename_input: byInput("rename_input", (name) => name),
    describe_input: byInput("describe_input", renamed),
    default: byInput("default", renamed),
    make_input: input || constant ? { [input]: constant } : {},
    secret: changed.get("secret")?.match(/[^\s,]+/g) ?? [],
    drop: [...form.querySelectorAll("[name=keep]:not(:checked)")].map((box) => Number(box.value)),
  };
}
