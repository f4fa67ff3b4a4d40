// A kata's inputs and steps as boxes. `data-from` and `data-to` name the ends of its arrows.
import { Arrows } from "./arrows.js";
import { React, h } from "./host.js";
import { Icon } from "./icons.js";
import { Prose } from "./markdown.js";
import { Mark, Remark } from "./parts.js";
import { EFFECTS, percent, valueText } from "./words.js";

const HUES = [235, 320, 175, 285, 55, 120, 355, 205];

const sourceOf = (flow) => (flow.input ? `input ${flow.input}` : `step ${flow.from_step}`);

export function Diagram({ kata }) {
  const inputs = Object.entries(kata.input_schema.properties);
  // A loop's item gets no arrow of its own: its list has one, into the loop.
  const flows = kata.flows.filter((flow) => !flow.text.startsWith("<item"));
  const sources = [
    ...new Set([...inputs.map(([name]) => `input ${name}`), ...flows.map(sourceOf)]),
  ];
  const colour = (source) => ({ "--k-hue": HUES[sources.indexOf(source) % HUES.length] });
  const arrows = flows.map((flow) => ({
    from: sourceOf(flow),
    to: `${flow.step} ${flow.argument}`,
  }));
  return h(
    Arrows,
    { arrows, colour },
    inputs.length > 0 &&
      h(
        "div.box.inputs",
        h("header", h("span.label", "The agent gives")),
        inputs.map(([name, schema]) =>
          h(
            "div.port",
            { key: name, "data-from": `input ${name}` },
            h(
              "span",
              h("span.hole", { style: colour(`input ${name}`) }, name),
              " ",
              h(
                "span.soft",
                h(Prose, { text: inputText(schema, kata.input_schema.required.includes(name)) }),
              ),
            ),
          ),
        ),
      ),
    h(
      "ol.steps",
      kata.steps.map((step) => h(Step, { key: step.step, step, flows, colour, job: kata.job })),
    ),
  );
}

function inputText({ type = "any", description, default: preset }, required) {
  const absent = preset === undefined ? ", optional" : `, by default ${valueText(preset)}`;
  return `${type}${required ? "" : absent} · ${description}`;
}

const inExamples = (did, places) =>
  places.length > 0 && `Its examples ${did} ${places.join(", ")}.`;

function Step({ step, flows, colour, job }) {
  const effect = EFFECTS[step.effect];
  const into = flows.filter((flow) => flow.step === step.step);
  const loop = into.find((flow) => !flow.argument);
  const pieces = (list) => list.map((piece, key) => h(Piece, { key, piece, colour, loop }));
  const users = new Set(
    flows.filter((flow) => flow.from_step === step.step).map((flow) => flow.step),
  );
  const notes = [
    ...step.notes.filter((note) => !note.startsWith("Repeats for each")), // the loop's row says it
    inExamples("contacted", step.hosts),
    inExamples(
      "wrote in",
      step.folders.map((folder) => (folder === "." ? "the working folder" : folder)),
    ),
    into.some((flow) => flow.sink && flow.origin === "web") &&
      "Takes a value from a web or MCP result; the guard checks it on each run.",
  ].filter(Boolean);
  return h(
    "li.box.step",
    { "data-tone": effect.tone, "data-loops": step.each ? "" : undefined },
    h(
      "header",
      h("span.number", step.step),
      h("b.signature", step.tool),
      (step.follow_through ?? 1) < 1 && h(FollowThrough, step),
      h(Mark, effect),
    ),
    step.each &&
      h(
        "div.port.loop",
        { "data-to": `${step.step} ` },
        h("span.key", h(Icon, { name: "loop" }), "for each"),
        h(
          "span.value",
          "item of ",
          pieces(step.each),
          h("span.soft", ` · more than ${step.loop_cap} stop the run`),
        ),
      ),
    step.arguments.map(({ name, pieces: list }) =>
      h(
        "div.port",
        { key: name, "data-to": `${step.step} ${name}` },
        h("span.key", name),
        h("span.value", pieces(list)),
      ),
    ),
    notes.length > 0 &&
      h(
        "ul.notes",
        notes.map((note, key) => h("li", { key }, h(Prose, { text: note }))),
      ),
    step.stops && h(Stop, { ...step.stops, job }),
    users.size > 0 &&
      h(
        "div.port.result",
        { "data-from": `step ${step.step}`, style: colour(`step ${step.step}`) },
        `result → step ${[...users].join(", ")}`,
      ),
  );
}

function Stop({ verdict, reason, job }) {
  const escalated = job ? "It is left to the model" : "It needs your yes on every run";
  return verdict === "deny"
    ? h(Remark, { tone: "bad", text: `The guard denies it: ${reason}` })
    : h(Remark, { tone: "warn", text: `${escalated}: ${reason}` });
}

function FollowThrough({ follow_through, is_decision }) {
  const label = `followed ${percent(follow_through)}`;
  return h(
    "span.soft",
    { title: "How often it followed the steps before it" },
    is_decision ? h(Mark, { icon: "alert", tone: "warn", label }) : label,
  );
}

function Piece({ piece: { kind, text, step }, colour, loop }) {
  if (kind === "fixed") return h(React.Fragment, text);
  const sources = { input: `input ${text}`, result: `step ${step}`, item: loop && sourceOf(loop) };
  return h("span.hole", { style: colour(sources[kind]), "data-kind": kind, title: kind }, text);
}
