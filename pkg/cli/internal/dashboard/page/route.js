// The address holds all that selects a view, so that each can be linked to, reloaded and gone back to.

/** @typedef {{namespace: string, name: string}} Target */

const root = new URL(document.baseURI).pathname;

/** The Rollout that the address names, or undefined for the list. @returns {Target | undefined} */
export function currentTarget() {
  const [, namespace, name] = /^rollout\/([^/]+)\/([^/]+)$/.exec(location.pathname.slice(root.length)) ?? [];
  return namespace && name ? { namespace: decodeURIComponent(namespace), name: decodeURIComponent(name) } : undefined;
}

/** Its page, relative to the root. With "api/" in front it is its stream. @param {Target} target */
export function pathOf({ namespace, name }) {
  return `rollout/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
}

/** @param {string} name */
export function parameter(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** Changes the view within a page, which adds nothing to the browser's history. @param {Record<string, string>} values */
export function setParameters(values) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Follows the page's links without loading it again. @param {() => void} changed */
export function watchAddress(changed) {
  addEventListener("popstate", changed);
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const opensElsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || opensElsewhere) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    changed();
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  });
}
