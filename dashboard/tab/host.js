// The dashboard's React and components. Text only ever becomes a text node, never markup.
const sdk = window.__HERMES_PLUGIN_SDK__;

export const { React, fetchJSON } = sdk;
export const { Button, Card, Input, Select, SelectOption } = sdk.components;
export const { timeAgo } = sdk.utils;

/** An element of a component or of "tag.class.class", with props if any, and then children. */
export function h(type, ...rest) {
  const hasProps = rest[0]?.constructor === Object && !React.isValidElement(rest[0]);
  const [props, ...children] = hasProps ? rest : [null, ...rest];
  if (typeof type !== "string") return React.createElement(type, props, ...children);
  const [tag, ...classes] = type.split(".");
  const className = classes.map((name) => `k-${name}`).join(" ") || undefined;
  return React.createElement(tag, { className, ...props }, ...children);
}
