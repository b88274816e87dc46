// The dialog of an action. It shows the server's preview, and the confirmation names the position of that preview.

/** @import {Action, Detail, Move, Outcome, Preview, Problem, Request} from "./types" */
import { h, render, valueOf } from "./dom.js";
import { caution, count, differences, icon, note } from "./parts.js";
import { pathOf } from "./route.js";
import { post } from "./server.js";

/** @type {Record<Action, string>} */
export const actionLabels = {
  promote: "Promote", "promote-full": "Promote fully", abort: "Abort", retry: "Retry",
  pause: "Pause", restart: "Restart", "set-image": "Set image", undo: "Undo",
};

const mostPodsShown = 24;

/** An answer may arrive after another dialog has taken the element over. @type {ActionDialog | undefined} */
let shown;

/** @param {Detail} detail @param {Request} request @param {(message: string) => void} announce */
export function openAction(detail, request, announce) {
  const dialog = document.querySelector("dialog");
  if (dialog) new ActionDialog(dialog, detail, request, announce).open();
}

class ActionDialog {
  /** @type {Preview | undefined} */
  preview;
  /** @type {Problem | undefined} */
  problem;
  busy = false;

  /** @param {HTMLDialogElement} element @param {Detail} detail @param {Request} request @param {(message: string) => void} announce */
  constructor(element, detail, request, announce) {
    this.element = element;
    this.detail = detail;
    this.request = request;
    this.announce = announce;
    this.path = `api/${pathOf(detail.summary)}`;
    this.needsInput = request.action === "set-image";
  }

  open() {
    const [container] = this.detail.containers ?? [];
    if (this.needsInput) this.request = { ...this.request, container: container?.name, image: container?.image };
    shown = this;
    render(this.element, []);
    this.draw();
    this.element.showModal();
    if (!this.needsInput) this.review();
  }

  async review() {
    this.busy = true;
    this.preview = undefined;
    this.draw();
    /** @type {{answer?: Preview, problem?: Problem}} */
    const { answer, problem } = await post(`${this.path}/preview`, this.request);
    this.busy = false;
    this.preview = answer;
    this.problem = problem ?? this.problem;
    this.draw();
    // A second press of Enter must not confirm what has not been read.
    if (answer && shown === this) this.element.querySelector("h2")?.focus();
  }

  /** @param {Preview} preview */
  async confirm({ position }) {
    this.busy = true;
    this.draw();
    /** @type {{answer?: Outcome, problem?: Problem}} */
    const { answer, problem } = await post(`${this.path}/action`, { ...this.request, position });
    this.busy = false;
    this.problem = problem;
    if (answer) {
      if (shown === this) this.element.close();
      this.announce(answer.message);
      return;
    }
    // A failure is shown also to someone who has closed the dialog meanwhile.
    if (shown === this && !this.element.open) this.element.showModal();
    if (problem?.kind === "moved-on") await this.review();
    else this.draw();
  }

  /** @param {Event} event */
  submit(event) {
    event.preventDefault();
    if (this.busy) return;
    this.problem = undefined;
    if (this.preview) this.confirm(this.preview);
    else this.review();
  }

  /** Whatever was previewed is not what the fields now say. @param {Partial<Request>} change */
  edit(change) {
    this.request = { ...this.request, ...change };
    this.preview = this.problem = undefined;
    this.draw();
  }

  draw() {
    if (shown !== this) return;
    const { preview, problem, busy, request } = this;
    const label = actionLabels[request.action];
    const { namespace, name } = this.detail.summary;
    render(this.element, [h("form", { submit: (event) => this.submit(event) },
      h("h2", { id: "dialog-title", tabindex: -1 }, `${label}: ${name} `, h("span.note", {}, `in ${namespace}`)),
      h("div.stack", { "aria-live": "polite" },
        this.needsInput && this.imageFields(),
        problem && h("p.notice", { "data-tone": "failed", role: "alert" }, icon("warning"), h("span", {}, problem.message)),
        busy && !preview && note("Working out what this will do…"),
        preview && previewOf(preview)),
      h("footer.controls", {},
        h("button", { type: "button", autofocus: !this.needsInput, click: () => this.element.close() }, "Cancel"),
        (preview || this.needsInput) && h("button.primary", { type: "submit", id: preview ? "confirm" : "review", "aria-disabled": busy && "true" },
          preview ? label : "Review")))]);
  }

  imageFields() {
    const { containers = [] } = this.detail;
    return h("div.fields", {},
      h("label", {}, "Container", h("select", { disabled: this.busy, change: (event) => {
        const container = containers.find(({ name }) => name === valueOf(event));
        this.edit({ container: container?.name, image: container?.image });
      } }, containers.map(({ name }) => h("option", { value: name }, name)))),
      h("label", {}, "Image", h("input", { id: "image", autofocus: true, required: true, readonly: this.busy, spellcheck: "false", autocomplete: "off",
        value: this.request.image, input: (event) => this.edit({ image: valueOf(event).trim() }) })));
  }
}

/** @param {Preview} preview */
function previewOf({ effect, moves = [], cautions = [], changes = [], command }) {
  return [
    h("p", {}, effect),
    moves.length > 0 && h("ul.rows.moves", {}, moves.map(moveItem)),
    ...cautions.map(caution),
    ...differences(changes),
    h("code.command", {}, command),
  ];
}

/** @param {Move} move */
function moveItem({ title, pods = [], notes = [] }) {
  /** @param {string[]} names */
  const chips = (names) => h("ol.chips", {}, names.map((name) => h("li", {}, name)));
  return h("li", {},
    h("p.split", {}, h("strong", {}, title), pods.length > 0 && h("span.note", {}, count(pods.length, "pod"))),
    pods.length > 0 && chips(pods.slice(0, mostPodsShown)),
    pods.length > mostPodsShown && h("details", {}, h("summary", {}, `${pods.length - mostPodsShown} more`), chips(pods.slice(mostPodsShown))),
    notes.map((text) => note(text)));
}
