// What the owner has typed into the editor and not saved. It outlasts Back and a reload.
import { listen } from "./address.js";
import { React } from "./host.js";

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
export function useTyped(kata) {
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
