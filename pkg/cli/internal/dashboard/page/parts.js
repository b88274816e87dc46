// The small pieces that the views share.

/** @import {Child} from "./dom.js" */
/** @import {Change, Mark, State} from "./types" */
import { h } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";
const outlines = {
  passed: `${ring}M5.2 8.2l2 2 3.6-4`,
  failed: `${ring}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  waiting: `${ring}M6.5 5.7v4.6M9.5 5.7v4.6`,
  running: "M14 8a6 6 0 1 1-2-4.5M12.5 1v3h-3",
  pending: ring,
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  aborted: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H6",
  leader: "M2.5 12.5l-1-8 3.8 3L8 3l2.7 4.5 3.8-3-1 8z",
  theme: `${ring}M8 1.75v12.5M8 5h5M8 8h6M8 11h5`,
};

/** @param {keyof typeof outlines} name */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: outlines[name] }));
}

/** @type {Record<State, keyof typeof outlines>} */
export const stateIcons = { Healthy: "passed", Progressing: "running", Paused: "waiting", Aborted: "aborted", Degraded: "warning" };

/** @param {State} state */
export function stateBadge(state) {
  return h("span.badge", { "data-tone": state }, icon(stateIcons[state]), state);
}

/** @param {Mark} mark @param {string} text */
export function markBadge(mark, text) {
  return h("span.badge", { "data-tone": mark }, icon(mark), text);
}

/** A section of a page. @param {string} id @param {string} title @param {Child} aside @param {...(Child | Child[])} content */
export function card(id, title, aside, ...content) {
  return h("section.card", { id, "aria-labelledby": `${id}-title` }, h("header", {}, h("h2", { id: `${id}-title` }, title), aside), ...content);
}

/** @param {...Child} content */
export function note(...content) {
  return h("p.note", {}, ...content);
}

/** @param {string} text */
export function caution(text) {
  return h("p.notice", { "data-tone": "waiting" }, icon("warning"), h("span", {}, text));
}

/** Fills a page that has nothing else to show. @param {string} title @param {...Child} content */
export function emptyPage(title, ...content) {
  return h("section.card.empty", {}, h("h2", {}, title), ...content);
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/** @param {string} time */
export function ago(time) {
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, `${duration(Date.now() - Date.parse(time))} ago`);
}

/** The new revision's share, beside a text that gives the numbers. @param {number} percent */
export function shareBar(percent) {
  return h("svg.share", { "aria-hidden": "true" }, h("rect", { width: `${Math.min(percent, 100)}%`, height: "100%" }));
}

/** Members that change in the same way are shown once, without the context in which they differ. @param {Change[]} changes */
export function differences(changes) {
  return [...Map.groupBy(changes, ({ lines = [] }) => lines.filter((line) => /^[+-]/.test(line)).join("\n")).values()].map((same) => {
    const members = same.map((change) => change.member).join(", ");
    const shared = (same[0]?.lines ?? []).map((line) => (same.every((change) => change.lines?.includes(line)) ? line : ""));
    return h("figure.difference", {},
      h("figcaption", {}, members),
      h("pre", { tabindex: 0, role: "group", "aria-label": `Changes to ${members}` }, shared.map((line) =>
        h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span", {}, line || "  ⋮"))));
  });
}
