// Changing a kata, field by field or as its file. Saving makes a version that waits for approval.
// What is typed and not saved is kept in the session's storage, so it outlasts Back and a reload.
import { listen } from "./address.js";
import { route, useResource } from "./api.js";
import { Input, React, h } from "./host.js";
import { Action, Confirm, Field, Loaded, Panel } from "./parts.js";
import { valueText } from "./words.js";

const RULE_FIELDS = ["always_ask", "wake_if", "wake_on", "reply"];

const Form = React.createContext();

export function Editor({ kata, asFile, open, save, children }) {
  const [typed, type] = useTyped(kata);
  const submit = (event) => {
    event.preventDefault();
    save(changesOf(kata, typed));
  };
  const cancel = () => {
    keepTyped(kata, {});
    open("");
  };
  const switcher = h(
    "button.more",
    { type: "button", onClick: () => open(asFile ? "fields" : "file") },
    asFile ? "Edit its fields" : "Edit its file",
  );
  const { document, ...fields } = typed;
  const hasBoth = document !== undefined && !isEmpty(fields);
  return h(
    Panel,
    { title: `Edit version ${kata.version}`, aside: switcher },
    h(
      "form.editor",
      { onSubmit: submit },
      h(Form.Provider, { value: { typed, type } }, h(asFile ? File : Fields, { kata })),
      hasBoth && h("p", "You changed its file and its fields. Both are saved, the file first."),
      children,
      h(
        "div.buttons",
        h(Action, { type: "submit" }, "Save as a new version"),
        isEmpty(typed)
          ? h(Action, { outlined: true, onClick: cancel }, "Cancel")
          : h(Confirm, { question: "Drop what you typed?", onConfirm: cancel }, "Cancel"),
      ),
    ),
  );
}

/** `saved` is the version's own text. With `rows`, the field takes several lines. */
function Text({ label, name, saved = "", rows, help, ...props }) {
  const { typed, type } = React.useContext(Form);
  const value = typed[name] ?? saved;
  const onChange = (event) => type(name, event.target.value, saved);
  const shared = { "aria-label": label, value, onChange, spellCheck: false, ...props };
  return h(
    Field,
    { label },
    rows ? h("textarea", { ...shared, rows }) : h(Input, shared),
    help && h("span.soft", help),
  );
}

function Check({ name, saved = false, children }) {
  const { typed, type } = React.useContext(Form);
  const onChange = (event) => type(name, event.target.checked, saved);
  return h(
    "label.kept",
    h("input", { type: "checkbox", checked: typed[name] ?? saved, onChange }),
    children,
  );
}

function File({ kata }) {
  const path = route(`katas/${kata.id}/file`, { version: kata.version });
  const { data, ...state } = useResource(path, () => null);
  const { typed } = React.useContext(Form);
  // A version that was overtaken has no file to edit, but what was typed must stay in reach.
  const resource = { ...state, data: data ?? (typed.document && {}) };
  return h(Loaded, { resource }, ({ document }) =>
    h(Text, {
      label: "Kata file",
      name: "document",
      saved: document,
      rows: 24,
      className: "k-signature",
    }),
  );
}

function Fields({ kata }) {
  const holdsSecret = JSON.stringify(kata.steps).includes("[REDACTED:");
  return h(
    React.Fragment,
    h(Text, { label: "Name", name: "name", saved: kata.proposed_name }),
    h(Text, { label: "Description", name: "description", saved: kata.description, rows: 3 }),
    kata.duty ? h(RuleFields, { duty: kata.duty }) : h(Folder, { kata }),
    Object.entries(kata.input_schema.properties).map(([name, schema]) =>
      h(InputFields, { key: name, name, schema }),
    ),
    !kata.duty && h(NewInput),
    holdsSecret &&
      h(Text, {
        label: "Variables for its secrets, in order",
        name: "secret",
        placeholder: "such as API_TOKEN",
      }),
    kata.steps.length > 1 && h(KeptSteps, { steps: kata.steps }),
  );
}

function Folder({ kata }) {
  const placeholder = "wherever it is called";
  return h(Text, { label: "Folder", name: "folder", saved: kata.folder ?? "", placeholder });
}

function InputFields({ name, schema }) {
  const isEmptyText = schema.default === ""; // which emptying the field could not remove
  return h(
    "fieldset",
    { "aria-label": `Input ${name}` },
    h(Text, { label: "Input", name: `rename_input ${name}`, saved: name }),
    h(Text, {
      label: "Default",
      name: `default ${name}`,
      saved: valueText(schema.default ?? ""),
      placeholder: isEmptyText ? "an empty text" : "none",
      rows: 1,
    }),
    h(Text, {
      label: "What it is",
      name: `describe_input ${name}`,
      saved: schema.description,
      rows: 1,
    }),
    isEmptyText && h(Check, { name: `no_default ${name}` }, "Remove the default"),
  );
}

function NewInput() {
  return h(
    "fieldset",
    h(Text, { label: "Fixed text to make an input", name: "constant", placeholder: "such as src" }),
    h(Text, { label: "The new input's name", name: "input", placeholder: "such as folder" }),
  );
}

function KeptSteps({ steps }) {
  return h(
    "div.lines",
    h("span.label", "Steps to keep"),
    steps.map(({ step, call }) =>
      h(
        Check,
        { key: step, name: `keep ${step}`, saved: true },
        h("span.clipped.signature", `${step}. ${call}`),
      ),
    ),
  );
}

/** Returns the owner's own part of a job's rule, as the fields hold it. */
function savedRule({ always_ask, wake_if, wake_on, reply }) {
  return {
    always_ask,
    wake_if: wake_if.join("\n"),
    wake_on: wake_on.join("\n"),
    reply: reply ?? "",
  };
}

function RuleFields({ duty }) {
  const { typed } = React.useContext(Form);
  const saved = savedRule(duty);
  const { values } = duty;
  const area = (label, name, help) => h(Text, { label, name, saved: saved[name], help, rows: 2 });
  const [value] = values;
  return h(
    React.Fragment,
    h(
      Check,
      { name: "always_ask", saved: saved.always_ask },
      "Always ask the model, once the steps have run",
    ),
    h(
      "fieldset.lines",
      { disabled: typed.always_ask ?? saved.always_ask },
      area(
        "Wake the model if",
        "wake_if",
        value
          ? `One limit a line, such as ${value} > 90. It takes the place of that value's learned ` +
              `bounds. The values are: ${values.join(", ")}.`
          : "The usual results hold no value to set a limit on.",
      ),
      area(
        "Wake the model only on",
        "wake_on",
        "One text a line. Results that hold none of them are then answered, however unusual.",
      ),
      area(
        "Otherwise reply",
        "reply",
        "Leave it empty for the model's usual answer. [SILENT] delivers nothing." +
          (value ? ` {${value}} is filled in from the results.` : ""),
      ),
    ),
  );
}

const linesOf = (text) => text.split("\n").filter((line) => line.trim());

/** The fields hold all that the owner wants, so the change starts from the learned rule. */
function ruleChanges(duty, typed) {
  if (!RULE_FIELDS.some((name) => name in typed)) return {};
  const { always_ask, wake_if, wake_on, reply } = { ...savedRule(duty), ...typed };
  if (always_ask) return { always_ask };
  return {
    as_learned: true,
    wake_if: linesOf(wake_if),
    wake_on: linesOf(wake_on),
    reply: reply.trim() || null,
  };
}

function inputChanges(inputs, typed) {
  const changes = { rename_input: {}, describe_input: {}, default: {}, no_default: [] };
  for (const old of inputs) {
    const name = typed[`rename_input ${old}`]?.trim() ?? old;
    const [description, preset] = [typed[`describe_input ${old}`], typed[`default ${old}`]];
    if (name !== old) changes.rename_input[old] = name;
    if (description !== undefined) changes.describe_input[name] = description;
    if (preset) changes.default[name] = preset;
    if (preset === "" || typed[`no_default ${old}`]) changes.no_default.push(name);
  }
  return changes;
}

/** Only what was typed is sent, so all else stays exactly as it is. */
function changesOf(kata, typed) {
  const { document, name, description, folder, secret, input = "", constant = "" } = typed;
  return {
    document,
    name,
    description,
    folder: folder?.trim(),
    ...(kata.duty && ruleChanges(kata.duty, typed)),
    ...inputChanges(kata.inputs, typed),
    make_input: input || constant ? { [input.trim()]: constant } : {},
    secret: secret?.match(/[^\s,]+/g) ?? [],
    drop: kata.steps.map(({ step }) => step).filter((step) => typed[`keep ${step}`] === false),
  };
}

// With the time in it, a key cannot match a version from another profile or a restored database.
function keyOf(kata, number) {
  const { created } = kata.versions.find((one) => one.number === number);
  return `kata.typed.${kata.id}.${number}.${created}`;
}

/** Returns the changed fields of a version, by name. */
export function typedInto(kata, number = kata.version) {
  return JSON.parse(sessionStorage.getItem(keyOf(kata, number)) ?? "{}");
}

export function keepTyped(kata, typed) {
  const key = keyOf(kata, kata.version);
  if (isEmpty(typed)) sessionStorage.removeItem(key);
  else sessionStorage.setItem(key, JSON.stringify(typed));
}

export const isEmpty = (typed) => Object.keys(typed).length === 0;

/** Returns the changed fields, and a function that sets one. A field set back counts as unchanged. */
function useTyped(kata) {
  const [typed, setTyped] = React.useState(() => typedInto(kata));
  const isChanged = !isEmpty(typed);
  // Closing the window does end the storage, so the browser asks first.
  React.useEffect(
    () => (isChanged ? listen("beforeunload", (event) => event.preventDefault()) : undefined),
    [isChanged],
  );
  const type = (name, value, saved) => {
    const next = { ...typed, [name]: value };
    if (value === saved) delete next[name];
    setTyped(next);
    keepTyped(kata, next);
  };
  return [typed, type];
}
