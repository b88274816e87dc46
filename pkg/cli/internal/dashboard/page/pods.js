// The pods as tiles. Shape tells the revision and a sign the health, so neither rests on colour.

/** @import {Detail, Health, Pod, Side} from "./types" */
import { h, valueOf } from "./dom.js";
import { ago, card, caution, count, icon, note } from "./parts.js";
import { parameter, setParameters } from "./route.js";

// With more pods than this, a tile has no room for words.
const mostLargeTiles = 48;
const mostNamedInTrouble = 8;

/** @type {Record<string, (pod: Pod) => string>} */
const groupings = {
  none: () => "",
  revision: revisionOf,
  member: (pod) => pod.member ?? "No member",
  unit: (pod) => pod.unit ?? pod.name,
  zone: (pod) => pod.zone ?? "No zone",
  node: (pod) => pod.node ?? "Not scheduled",
};

/** @type {Record<Health, string>} */
const signs = { ready: "", unready: "…", stopping: "×", failing: "!" };
/** @type {Side[]} */
const sides = ["stable", "new", "old"];
/** @type {Health[]} */
const troubles = ["failing", "unready", "stopping"];
const collator = new Intl.Collator("en", { numeric: true });

/** @param {Detail} detail */
export function podsCard({ pods = [], gaps, summary }) {
  if (pods.length === 0) {
    return card("pods", "Pods", undefined,
      note(gaps.pods ?? (summary.desired > 0 ? "No pod exists yet." : "The workload has no pods.")),
      gaps.pods && summary.desired > 0 && h("p", {}, `The Rollout reports ${summary.ready} of ${summary.desired} ready`, summary.updated > 0 && `, and ${summary.updated} on the new revision`, "."));
  }
  const hasMembers = new Set(pods.map((pod) => pod.member)).size > 1;
  const compact = pods.length > mostLargeTiles;
  const hasUnits = pods.some((pod) => pod.unit);
  const choices = Object.keys(groupings).filter((name) => (name !== "member" || hasMembers) && (name !== "unit" || hasUnits));
  const usual = hasMembers ? "member" : hasUnits ? "unit" : compact && pods.some((pod) => pod.zone) ? "zone" : "none";
  const grouping = choices.find((name) => name === parameter("group")) ?? usual;
  const wanted = parameter("find").toLowerCase();
  const shown = pods.filter((pod) => describe(pod).toLowerCase().includes(wanted));
  const groups = [...Map.groupBy(shown, groupings[grouping] ?? revisionOf)];
  // Members are in the order of the update.
  if (grouping !== "member") groups.sort(([a], [b]) => collator.compare(a, b));
  const selected = pods.find((pod) => pod.name === parameter("pod"));
  const tabStop = selected && shown.includes(selected) ? selected : groups[0]?.[1][0];

  return card("pods", "Pods",
    h("div.controls", {},
      compact || wanted ? h("input", { type: "search", placeholder: "Find a pod, node or state", "aria-label": "Find pods", value: parameter("find"),
        input: (event) => setParameters({ find: valueOf(event) }) }) : undefined,
      h("div.segments", { role: "group", "aria-label": "Group by" }, h("span.note", {}, "Group by"), choices.map((name) =>
        h("button", { "data-group": name, "aria-pressed": String(name === grouping), click: () => setParameters({ group: name }) }, name)))),
    legend(pods, compact),
    gaps.pods && caution(gaps.pods),
    grouping === "zone" && gaps.zones && caution(gaps.zones),
    compact && inTrouble(pods),
    shown.length === 0 && note("No pod matches."),
    h("div.groups", { class: `by-${grouping} ${compact ? "compact" : "large"}`, keydown: moveFocus, click: select }, groups.map(([name, members]) =>
      h("div.group", { key: name, role: "group", "aria-label": name || "Pods" },
        name && h("h3", {}, name, grouping !== "node" && h("span.note", {}, ` ${tally(members)}`)),
        h("div.tiles", {}, members.map((pod) => h("button.tile", {
          key: pod.name, class: `${pod.side} ${pod.health}`, "data-pod": pod.name, title: describe(pod), "aria-label": describe(pod),
          "aria-pressed": String(pod === selected), tabindex: pod === tabStop ? 0 : -1,
        }, compact ? signs[pod.health] || (pod.role === "leader" && icon("leader")) : words(pod))))))),
    selected && facts(selected));
}

/** @param {Pod} pod */
function revisionOf({ revision, side }) {
  return revision > 0 ? `Revision ${revision} · ${side}` : `Unnumbered · ${side}`;
}

/** @param {Pod} pod */
function describe(pod) {
  return [pod.name, revisionOf(pod), pod.health, pod.health !== "ready" && pod.status, pod.role, pod.node, pod.zone].filter(Boolean).join(", ");
}

/** @param {Pod[]} pods */
function tally(pods) {
  const fresh = pods.filter((pod) => pod.side === "new").length;
  return `${pods.filter((pod) => pod.health === "ready").length}/${pods.length} ready${fresh > 0 ? ` · ${fresh} new` : ""}`;
}

/** @param {Pod} pod */
function words(pod) {
  return [
    h("strong", {}, pod.name),
    h("span", {}, h("span.swatch", { class: pod.side }), pod.revision > 0 && `rev ${pod.revision} · `, pod.preview ? "preview" : pod.side),
    h("span.health", {}, icon(pod.health === "ready" ? "passed" : pod.health === "failing" ? "warning" : "running"), pod.status),
    pod.role && h("span.role", { class: pod.role }, pod.role === "leader" && icon("leader"), pod.role === "unknown" ? "role unknown" : pod.role),
    pod.turn && h("span.note", {}, pod.turn),
  ];
}

/** @param {Pod[]} pods @param {boolean} compact */
function legend(pods, compact) {
  const bySide = Map.groupBy(pods, (pod) => pod.side);
  const byHealth = Map.groupBy(pods, (pod) => pod.health);
  const leaders = pods.filter((pod) => pod.role === "leader").length;
  return h("ul.legend", {},
    sides.map((side) => bySide.has(side) && h("li", {}, h("span.swatch", { class: side }), `${bySide.get(side)?.length} ${side}`)),
    troubles.map((health) => byHealth.has(health) && h("li", {}, compact && h("span.sign", { class: health }, signs[health]), `${byHealth.get(health)?.length} ${health}`)),
    compact && leaders > 0 && h("li", {}, icon("leader"), count(leaders, "leader")));
}

/** Among many small tiles, the failing ones are also named. @param {Pod[]} pods */
function inTrouble(pods) {
  const failing = pods.filter((pod) => pod.health === "failing");
  return failing.length > 0 && h("div.controls", { click: select },
    failing.slice(0, mostNamedInTrouble).map((pod) => h("button.badge", { key: pod.name, "data-pod": pod.name, "data-tone": "failed" }, icon("warning"), `${pod.name}: ${pod.status}`)),
    failing.length > mostNamedInTrouble && h("button", { click: () => setParameters({ find: "failing" }) }, `Show all ${failing.length}`));
}

/** @param {Pod} pod */
function facts(pod) {
  const rows = {
    Revision: revisionOf(pod), Status: pod.status, Restarts: String(pod.restarts ?? 0), Role: pod.role, Turn: pod.turn,
    Workload: pod.member, Unit: pod.unit, Node: pod.node, Zone: pod.zone, Images: pod.images?.join(", "), Created: ago(pod.created),
  };
  return h("div.facts", { id: "pod" },
    h("div.split", {}, h("h3", {}, pod.name), h("button", { click: () => setParameters({ pod: "" }) }, "Close")),
    h("dl", {}, Object.entries(rows).map(([term, value]) => value && h("div", {}, h("dt", {}, term), h("dd", {}, value)))));
}

/** @param {Event} event */
function select({ target }) {
  const name = target instanceof Element && target.closest("[data-pod]")?.getAttribute("data-pod");
  if (name) setParameters({ pod: name });
}

/** All tiles are one stop of the Tab key, and the arrows move among them. @param {Event} event */
function moveFocus(event) {
  const tiles = [...document.querySelectorAll(".tile")];
  const from = tiles.findIndex((tile) => tile === event.target);
  const here = tiles[from]?.getBoundingClientRect();
  if (!(event instanceof KeyboardEvent) || !here) return;
  /** @param {Element} tile */
  const isInColumn = (tile) => Math.abs(tile.getBoundingClientRect().left - here.left) < here.width / 2;
  /** @type {Record<string, () => Element | undefined>} */
  const moves = {
    ArrowLeft: () => tiles[from - 1],
    ArrowRight: () => tiles[from + 1],
    ArrowUp: () => tiles.slice(0, from).findLast(isInColumn),
    ArrowDown: () => tiles.slice(from + 1).find(isInColumn),
    Home: () => tiles[0],
    End: () => tiles.at(-1),
  };
  const next = moves[event.key]?.();
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
    next.click();
  }
}
