// The address holds what the reader has open, so that Back and reload keep it:
// #katas/3/2?page=2&run=7 is version 2 of kata 3, with run 7 open on the second page of runs.
import { route } from "./api.js";
import { React } from "./host.js";

const { createContext, useEffect, useState } = React;

export const Address = createContext();

export function listen(event, listener) {
  window.addEventListener(event, listener);
  return () => window.removeEventListener(event, listener);
}

/** `replace` and `set` change the address without adding to the browser's history; `visit` adds. */
export function useAddress() {
  const [hash, setHash] = useState(window.location.hash);
  const follow = () => setHash(window.location.hash);
  useEffect(() => listen("hashchange", follow), []);
  // The sidebar's link changes the address through the host's router, which fires no event.
  const leadsHere = (event) => event.target.closest("a")?.pathname === window.location.pathname;
  useEffect(() => listen("click", (event) => leadsHere(event) && setTimeout(follow)), []);

  const [, path, search] = /^#?([^?]*)(.*)$/s.exec(hash);
  const [view, id, version] = path.split("/");
  const query = Object.fromEntries(new URLSearchParams(search));
  const replace = (to) => {
    window.history.replaceState(window.history.state, "", `#${to}`);
    follow();
  };
  const set = (changes) => replace(route(path, { ...query, ...changes }));
  const visit = (to) => (window.location.hash = to);
  return { view, id, version, query, replace, set, visit };
}
