// What a kata's page opens with: what it will do, what it will save and what could go wrong.
import { React, h } from "./host.js";
import { Prose } from "./markdown.js";
import { Action, Mark, Notice, Panel, Remark } from "./parts.js";
import { EFFECTS, count, drawback, number, sentence } from "./words.js";

const paragraph = (text, key) => text && h("p", { key }, h(Prose, { text }));

/** `suggest` opens the editor with a limit filled in. It is absent where no edit is possible. */
export function Summary({ kata, suggest }) {
  const panel = (title, ...parts) => h(Panel, { title }, h("div.prose", ...parts));
  return h(
    "div.summary",
    panel("What it will do", h(kata.duty ? JobUse : ToolUse, { kata })),
    panel("What it will save", h(kata.duty ? JobSaving : ToolSaving, { kata, suggest })),
    panel("What could go wrong", h(Risks, { kata })),
  );
}

/** The page puts these before any button that would put the rule in use. */
export function HiddenAlarms({ kata: { duty } }) {
  const alarms = duty ? duty.hidden_alarms : [];
  const heading = "This rule would have hidden news that the model reported:";
  return (
    alarms.length > 0 && h(Notice, { tone: "bad", role: "note" }, [heading, ...alarms].join("\n"))
  );
}

function Effect({ effect }) {
  const { icon, tone, title } = EFFECTS[effect];
  return h("p", h(Mark, { icon, tone, label: title }));
}

function ToolUse({ kata }) {
  const steps = count(kata.steps.length, "step");
  return h(
    React.Fragment,
    paragraph(`The agent calls \`kata_${kata.proposed_name}\`, and Kata runs the ${steps} below.`),
    h(Effect, kata),
    paragraph(
      kata.needs_approval ? "Hermes asks you before each run." : "It runs without asking you.",
    ),
  );
}

/** Shows the usual results and the reply. They are a tool's output, so they stay plain text. */
export function Rule({ rule }) {
  return h(
    "dl.rule",
    rule.map(({ label, lines }, key) =>
      h("div", { key }, h("dt", label), h("dd", h("pre.block", lines.join("\n")))),
    ),
  );
}

function JobUse({ kata }) {
  const { job, name, words, consent, rule, answers, left_out } = kata.duty;
  const link = h("a.more", { href: `#jobs/${encodeURIComponent(job)}` }, name);
  return h(
    React.Fragment,
    h("p", "It takes the job ", link, words && ": ", words && h("q.soft", words)),
    h(Rule, { rule }),
    [...answers, ...left_out].map(paragraph),
    kata.steps.length > 0 && h(Effect, kata),
    h("p.soft", h(Prose, { text: consent })),
  );
}

function ToolSaving({ kata: { baseline, schema_tokens } }) {
  const cost = `Offering it as a tool adds about ${count(schema_tokens, "token")} to every request.`;
  if (!baseline?.requests)
    return [`A run takes 1 model request. What it took by hand is not known.`, cost].map(paragraph);
  return h(
    React.Fragment,
    h("p", h("strong", `${number(baseline.requests)} → 1`), " model requests, each time"),
    paragraph(cost),
  );
}

function JobSaving({ kata: { duty }, suggest }) {
  const { saving, rehearsed, suggestion } = duty;
  return h(
    React.Fragment,
    [saving, rehearsed].map(paragraph),
    suggestion &&
      paragraph(
        `One moving value keeps waking the model. A limit would end that: \`${suggestion}\`.`,
      ),
    suggestion &&
      suggest &&
      h("p", h(Action, { outlined: true, onClick: () => suggest(suggestion) }, "Set a limit")),
  );
}

function Risks({ kata }) {
  const warnings = [
    ...kata.steps.filter((step) => step.stops).map((step) => guardText(step, kata.job)),
    kata.duty?.warning,
    ...kata.warnings,
    drawback(kata),
  ];
  return h(
    React.Fragment,
    [...new Set(warnings.filter(Boolean))].map((text) =>
      h(Remark, { key: text, tone: "warn", text }),
    ),
    paragraph(EFFECTS[kata.effect].risk),
    paragraph(
      kata.job
        ? "The model does not see a tick that Kata answers, so it cannot notice what the rule misses."
        : "If a step fails, the run stops there and the agent goes on by hand.",
    ),
  );
}

function guardText({ step, stops: { verdict, reason } }, isJob) {
  if (isJob) return sentence(`The guard leaves step ${step} to the model: ${reason}`);
  if (verdict === "deny") return sentence(`It cannot run, as step ${step} is denied: ${reason}`);
  return sentence(`Step ${step} asks you on every run, even if you trust the kata: ${reason}`);
}
