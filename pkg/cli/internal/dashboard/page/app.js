// Joins the address, the feed and the views, and draws the frame around them.

/** @import {Detail, List, Problem} from "./types" */
import { openAction } from "./actions.js";
import { h, render } from "./dom.js";
import { listPage } from "./list.js";
import { duration, emptyPage, icon, note } from "./parts.js";
import { rolloutPage } from "./rollout.js";
import { currentTarget, pathOf, watchAddress } from "./route.js";
import { Feed } from "./server.js";

const { context, readOnly } = document.documentElement.dataset;

/** @type {Feed<List>} */
const listFeed = new Feed("api/rollouts", draw);
/** @type {Feed<Detail> | undefined} */
let rolloutFeed;
/** @type {Feed<List> | Feed<Detail> | undefined} */
let openFeed;
let toast = { text: "", until: 0 };

// A hidden tab lets go of its feed, since a browser opens only six connections to a server.
function follow() {
  const target = currentTarget();
  const path = target && `api/${pathOf(target)}`;
  if (path !== rolloutFeed?.path) {
    rolloutFeed = path ? new Feed(path, draw) : undefined;
    document.querySelector("dialog")?.close();
  }
  const wanted = document.hidden ? undefined : (rolloutFeed ?? listFeed);
  if (wanted !== openFeed) {
    openFeed?.close();
    openFeed = wanted;
    openFeed?.open();
  }
  draw();
}

function draw() {
  const { view, problem, confirmedAt } = rolloutFeed ?? listFeed;
  const isLost = problem?.kind === "unreachable";
  const target = currentTarget();
  document.title = [target?.name, !isLost && rolloutFeed?.view?.summary.situation.state, "Rollouts"].filter(Boolean).join(" · ");
  render(document.querySelector("#app") ?? document.body, [
    h("header.top", {},
      h("a.brand", { href: "." }, h("img", { src: "assets/icon.svg", alt: "", width: 20, height: 20 }), "Rollouts"),
      context && h("span.context", { title: "The kubeconfig's context" }, context),
      readOnly === "true" && h("span.badge", { "data-tone": "pending" }, "Read-only"),
      h("span.badge", { id: "connection", "data-tone": isLost ? "failed" : view || problem ? "passed" : "pending" },
        icon(isLost ? "failed" : view || problem ? "passed" : "pending"), isLost ? "Offline" : view || problem ? "Live" : "Connecting"),
      h("button.quiet", { click: switchTheme, "aria-label": "Switch between light and dark", title: "Switch between light and dark" }, icon("theme"))),
    h("div.offline", { id: "offline" }, isLost && h("p.notice", { "data-tone": "failed" }, icon("warning"), h("span", {},
      h("span", { role: "alert" }, `${problem.message} Trying again.`),
      view && ` What you see is from ${duration(Date.now() - confirmedAt)} ago.`))),
    h("main", { tabindex: -1, class: isLost && "stale" }, page(problem)),
    h("div", { id: "toast", role: "status" }, toast.until > Date.now() && h("p.notice", { "data-tone": "passed" }, icon("passed"), toast.text)),
  ]);
}

/** @param {Problem | undefined} problem */
function page(problem) {
  const detail = rolloutFeed?.view;
  if (detail) {
    return rolloutPage(detail, readOnly === "true" ? undefined : (request) => openAction(detail, request, announce));
  }
  if (!rolloutFeed && listFeed.view) return listPage(listFeed.view);
  if (!problem) return [note("Reading the cluster…")];
  if (problem.kind === "unreachable") return [emptyPage("No connection", note("The page fills in as soon as there is one."))];
  const title = problem.kind === "missing" ? "Not found" : problem.kind === "forbidden" ? "Not allowed" : "This cannot be shown";
  return [emptyPage(title, note(problem.message), rolloutFeed && h("a", { href: "." }, "See all Rollouts"))];
}

/** @param {string} text */
function announce(text) {
  toast = { text, until: Date.now() + 6000 };
  draw();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});
document.addEventListener("visibilitychange", follow);
watchAddress(follow);
follow();
// Ages and countdowns move on by themselves.
setInterval(() => document.hidden || draw(), 1000);
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
