// The list of Rollouts.

/** @import {List, Summary} from "./types" */
import { h, valueOf } from "./dom.js";
import { card, caution, count, emptyPage, note, shareBar, stateBadge } from "./parts.js";
import { parameter, pathOf, setParameters } from "./route.js";

/** @param {List} list */
export function listPage({ rollouts = [], note: shortfall }) {
  const namespace = parameter("namespace");
  const words = parameter("search").toLowerCase().split(/\s+/);
  const shown = rollouts.filter((rollout) => (!namespace || rollout.namespace === namespace) && matches(rollout, words));
  const urgent = shown.filter((rollout) => rollout.situation.needsPerson);
  const others = Map.groupBy(shown.filter((rollout) => !rollout.situation.needsPerson), (rollout) => rollout.namespace);
  const namespaces = [...new Set([...rollouts.map((rollout) => rollout.namespace), namespace])].filter(Boolean);

  return [
    h("div.heading", {},
      h("div", {}, h("h1", {}, "Rollouts"), note(count(shown.length, "Rollout"), urgent.length ? `, ${urgent.length} waiting for you` : "")),
      h("div.controls", { role: "search" },
        h("input", { type: "search", placeholder: "Search (press /)", "aria-label": "Search Rollouts", value: parameter("search"),
          input: (event) => setParameters({ search: valueOf(event) }) }),
        h("select", { "aria-label": "Namespace", change: (event) => setParameters({ namespace: valueOf(event) }) },
          ["", ...namespaces].map((name) => h("option", { key: `${name} ${name === namespace}`, value: name, selected: name === namespace }, name || "All namespaces"))))),
    shortfall && caution(shortfall),
    rollouts.length === 0 && emptyPage("No Rollouts yet",
      note("To put one over a running StatefulSet or DaemonSet:"),
      h("code.command", {}, "kubectl argo rollouts adopt statefulset/NAME | kubectl apply -f -")),
    rollouts.length > 0 && shown.length === 0 && emptyPage("No Rollout matches",
      note("The search looks at names, namespaces, workloads and states."),
      h("button", { click: () => setParameters({ search: "", namespace: "" }) }, "Show all")),
    urgent.length > 0 && card("urgent", "Waiting for you", undefined, h("ul.rows", {}, urgent.map(row))),
    ...[...others].map(([name, members]) => card(`namespace-${name}`, name, h("span.note", {}, "namespace"), h("ul.rows", {}, members.map(row)))),
  ];
}

/** @param {Summary} rollout @param {string[]} words */
function matches({ namespace, name, workload, strategy, situation }, words) {
  const text = `${namespace}/${name} ${workload} ${strategy} ${situation.state}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

/** @param {Summary} rollout */
function row(rollout) {
  const { namespace, name, workload, situation, step, steps, desired, ready, updated } = rollout;
  return h("li", { key: pathOf(rollout) }, h("a.rollout", { href: pathOf(rollout) },
    h("span", {}, h("strong", {}, name), h("span.note", {}, situation.needsPerson && `${namespace} · `, workload)),
    stateBadge(situation.state),
    h("span.waiting", {}, `${situation.waiting}.`),
    h("span", {},
      updated > 0 && shareBar((100 * updated) / Math.max(desired, 1)),
      h("span.note", {}, `${ready}/${desired} ready`, updated > 0 && ` · ${updated} new`, step > 0 && ` · step ${step}/${steps}`))));
}
