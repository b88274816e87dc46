// A Rollout's page.

/** @import {Detail, Mark, Offer, Request, Revision, Step} from "./types" */
import { actionLabels } from "./actions.js";
import { analysisCard } from "./analysis.js";
import { h } from "./dom.js";
import { ago, card, caution, count, differences, duration, icon, markBadge, note, shareBar, stateBadge, stateIcons } from "./parts.js";
import { podsCard } from "./pods.js";

/** Opens an action's dialog. It is undefined on a read-only dashboard. @typedef {((request: Request) => void) | undefined} Act */

/** @param {Detail} detail @param {Act} act */
export function rolloutPage(detail, act) {
  const { namespace, name, workload, strategy, situation } = detail.summary;
  const offers = act ? (detail.offers ?? []) : [];
  const suggested = (situation.suggested ?? []).flatMap((action) => offers.filter((offer) => offer.action === action && !offer.refusal));
  const isStuck = situation.state === "Progressing" && situation.needsPerson;
  return [
    h("div.heading", {},
      h("div", {},
        h("nav.note", { "aria-label": "Breadcrumb" }, h("a", { href: "." }, "Rollouts"), " / ", h("a", { href: `.?namespace=${encodeURIComponent(namespace)}` }, namespace)),
        h("div.title", {}, h("h1", {}, name), stateBadge(situation.state), h("span.note", {}, `${workload} · ${strategy}`))),
      h("div.controls", { role: "group", "aria-label": "Actions" },
        offers.map((offer) => actionButton(offer, act, false)))),
    h("section.situation", { id: "situation", "data-tone": isStuck ? "waiting" : situation.state, "aria-label": "What it is waiting for" },
      icon(isStuck ? "warning" : stateIcons[situation.state]),
      h("p", {},
        h("span", { "aria-live": "polite" }, h("strong", {}, situation.waiting), `: ${situation.advice}.`),
        situation.until && ` ${duration(Date.parse(situation.until) - Date.now())} to go.`),
      h("div.controls", {}, suggested.map((offer, i) => actionButton(offer, act, i === 0)))),
    h("div.stack", { id: "warnings" }, (detail.warnings ?? []).map(({ reason, message }) => caution(`${reason}: ${message}`))),
    stepsCard(detail),
    h("div.columns", {},
      h("div.stack", {}, podsCard(detail), analysisCard(detail), changesCard(detail)),
      h("div.stack", {}, trafficCard(detail), checksCard(detail), budgetsCard(detail), revisionsCard(detail, act))),
    eventsCard(detail),
  ];
}

/** A button that makes no sense now can still be focused, to learn why. @param {Offer} offer @param {Act} act @param {boolean} primary */
function actionButton({ action, refusal }, act, primary) {
  return h("button", { key: action, "data-action": action, class: primary && "primary", "aria-disabled": refusal && "true", title: refusal,
    click: () => act?.({ action }) }, actionLabels[action]);
}

/** @type {Record<Mark, string>} */
const stepWords = { passed: "done", running: "under way", waiting: "waiting here", failed: "stopped here", pending: "to come" };

/** @param {Detail} detail */
function stepsCard({ steps = [], summary }) {
  const isUnderWay = steps.some((step) => step.mark !== "pending");
  const aside = summary.step > 0 ? `Step ${summary.step} of ${summary.steps}` : isUnderWay ? "" : "What an update goes through";
  return card("steps", "Steps", h("span.note", {}, aside), h("ol.steps", {}, steps.map(stepItem)));
}

/** The last is the finish, which is none of the Rollout's numbered steps. @param {Step} step @param {number} index @param {Step[]} steps */
function stepItem({ title, detail, mark }, index, steps) {
  const isCurrent = mark !== "passed" && mark !== "pending";
  return h("li", { "data-tone": mark, "aria-current": isCurrent && "step" },
    h("span.marker", {}, mark === "pending" && index < steps.length - 1 ? h("span.number", {}, index + 1) : icon(mark)),
    h("strong", {}, title), h("span.unseen", {}, `, ${stepWords[mark]}. `), h("span.note", {}, detail));
}

/** @param {Detail} detail */
function changesCard({ changes = [], gaps }) {
  return card("changes", "Changes", h("span.note", {}, changes.length > 0 && "From the stable template to the new one"),
    differences(changes),
    gaps.changes ? note(gaps.changes) : changes.length === 0 && note("None: the template is the stable one."));
}

/** @param {Detail} detail */
function trafficCard({ traffic }) {
  return card("traffic", "Traffic", undefined,
    h("p.split", {}, h("span", {}, h("strong.figure", {}, `${traffic.percent}%`), " new"), h("span.note", {}, `${Number((100 - traffic.percent).toFixed(2))}% stable`)),
    shareBar(traffic.percent),
    note(traffic.explanation),
    (traffic.services ?? []).map(({ name, role }) => h("p.split", {}, h("code", {}, name), h("span.note", {}, `${role} Service`))));
}

/** @param {Detail} detail */
function checksCard({ checks = [] }) {
  return card("checks", "Checks", undefined, checks.length === 0
    ? note("None beyond readiness. With an application block, a plugin Rollout also asks the program itself.")
    : h("ul.rows", {}, checks.map(({ name, detail, mark }) => h("li.split", {},
      h("span", {}, h("strong", {}, name), h("span.note", {}, detail)),
      mark === "waiting" && markBadge(mark, "Waiting")))));
}

/** @param {Detail} detail */
function budgetsCard({ budgets = [], gaps }) {
  return card("budgets", "Disruption budgets", undefined, budgets.length === 0
    ? note(gaps.budgets ?? "No PodDisruptionBudget covers these pods.")
    : h("ul.rows", {}, budgets.map(({ name, allowed, healthy, needed }) => h("li.split", {},
      h("span", {}, h("strong", {}, name), h("span.note", {}, `${healthy} healthy, ${needed} needed`)),
      allowed > 0 ? markBadge("passed", `${allowed} may go`) : markBadge("waiting", "None may go")))));
}

/** @param {Detail} detail @param {Act} act */
function revisionsCard({ revisions = [], pods: tiles, gaps }, act) {
  const canCount = Boolean(tiles) || !gaps.pods;
  /** @param {Revision} revision */
  const row = ({ number, side, images = [], pods, created, restorable }) => h("li.split", { key: number },
    h("span", {},
      h("strong", {}, h("span.swatch", { class: side }), `Revision ${number}`, side !== "old" && ` · ${side}`),
      images.map((image) => h("code", {}, image)),
      h("span.note", {}, canCount && count(pods, "pod"), canCount && created && " · ", created && "first used ", created && ago(created))),
    act && restorable && h("button", { "aria-label": `Undo to revision ${number}`, click: () => act({ action: "undo", revision: number }) }, "Undo to this"));
  return card("revisions", "Revisions", undefined,
    revisions.length > 0 ? h("ul.rows", {}, revisions.map(row)) : note(gaps.pods ? "They cannot be read." : "The controller has recorded none yet."));
}

/** @param {Detail} detail */
function eventsCard({ events = [], gaps }) {
  return card("events", "Events", undefined, events.length === 0
    ? note(gaps.events ?? "None lately. Kubernetes usually keeps events for an hour.")
    : h("ul.rows.events", { tabindex: 0, "aria-label": "Events, newest first" }, events.map((event) => h("li", {},
      h("span.note", {}, ago(event.at)),
      h("span", {},
        h("strong", { "data-tone": event.warning && "waiting" }, event.warning && icon("warning"), event.warning && h("span.unseen", {}, "Warning: "), event.reason),
        h("span.note", {}, ` ${event.object}`, (event.count ?? 0) > 1 && ` · ${event.count} times`),
        h("span.message", {}, event.message))))));
}
