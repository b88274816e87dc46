// The AnalysisRuns, with a plot for each metric.

/** @import {Detail, Measurement, Metric} from "./types" */
import { h, valueOf } from "./dom.js";
import { card, count, markBadge, note } from "./parts.js";
import { parameter, setParameters } from "./route.js";

// Heights are in pixels. Widths are shares of the plot's, so that its text keeps its size on any screen.
const [top, scaleHeight, labelHeight] = [12, 96, 24];
const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });

/** @param {Detail} detail */
export function analysisCard({ analyses = [], gaps }) {
  const run = analyses.find(({ name }) => name === parameter("analysis")) ?? analyses[0];
  if (!run) return card("analysis", "Analysis", undefined, note(gaps.analyses ?? "No analysis has run. Its measurements would be plotted here."));
  return card("analysis", "Analysis",
    h("div.controls", {},
      analyses.length === 1 ? h("span.note", {}, run.name) : h("select", { "aria-label": "AnalysisRun", change: (event) => setParameters({ analysis: valueOf(event) }) },
        analyses.map(({ name, phase }) => h("option", { key: name, value: name, selected: name === run.name }, `${name} (${phase})`))),
      markBadge(run.mark, run.phase)),
    run.message && note(run.message),
    (run.metrics ?? []).map(metricFigure));
}

/** @param {Metric} metric */
function metricFigure(metric) {
  const { name, condition, measurements = [] } = metric;
  return h("figure.metric", { key: name },
    h("figcaption.split", {}, h("strong", {}, name), h("code", {}, condition)),
    measurements.length === 0 ? note("Waiting for the first measurement.") : plot(metric),
    measurements.length > 0 && h("details", {}, h("summary", {}, count(measurements.length, "measurement")),
      h("ul.rows", {}, measurements.map((point) => h("li.split", {}, h("span", {}, `${clock(point)} `, h("code", {}, point.text)), markBadge(point.mark, point.phase))))));
}

/** @param {Measurement} measurement */
function clock({ at }) {
  return new Date(at).toLocaleTimeString();
}

/** The end of a scale, whose half is also a round number. @param {number} value */
function roundedUp(value) {
  if (value === 0) return 0;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((factor) => factor * magnitude >= value) ?? 10);
}

/** A measurement that is no number has its mark on the axis. @param {Metric} metric */
function plot({ name, limit, measurements = [] }) {
  const values = [...measurements.map((point) => point.value), limit].filter((value) => value !== undefined);
  const low = -roundedUp(-Math.min(0, ...values));
  const high = roundedUp(Math.max(0, ...values) * 1.05) || (low < 0 ? 0 : 1);
  const bottom = top + (values.length > 0 ? scaleHeight : 0);
  const height = bottom + labelHeight;
  /** @param {number} value */
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const times = measurements.map((point) => Date.parse(point.at));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const points = measurements.map((point) => ({
    ...point, y: y(point.value ?? low), x: `${end > start ? 3 + (94 * (Date.parse(point.at) - start)) / (end - start) : 50}%`,
  }));
  const numeric = points.filter((point) => point.value !== undefined);
  const [first, last] = [points[0], points.at(-1)];
  const passed = points.filter((point) => point.mark === "passed").length;

  return h("div.plot", {}, h("svg", { height, role: "img", "aria-label": `${name}: ${passed} of ${points.length} measurements passed. The last is ${last?.text}.` },
    (values.length > 0 ? [low, (low + high) / 2, high] : [low]).map((value) => h("g", {},
      h("line.grid", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
      values.length > 0 && h("text", { x: -8, y: y(value) + 4, "text-anchor": "end" }, number.format(value || 0)))),
    limit !== undefined && h("g", {},
      h("line.limit", { x1: 0, x2: "100%", y1: y(limit), y2: y(limit) }),
      h("text", { x: "100%", y: y(limit) > top + 24 ? y(limit) - 5 : y(limit) + 14, "text-anchor": "end" }, `limit ${limit}`)),
    numeric.slice(1).map((point, i) => h("line.trace", { x1: numeric[i]?.x, y1: numeric[i]?.y, x2: point.x, y2: point.y })),
    points.map((point) => h("svg.point", { x: point.x, y: point.y, "data-tone": point.mark },
      h("title", {}, `${clock(point)}: ${point.text} (${point.phase})`),
      point.mark === "failed" ? h("path", { d: "M-4-4l8 8M4-4l-8 8" }) : h("circle", { r: 3.5 }))),
    first && h("text", { x: 0, y: height - 4 }, clock(first)),
    last && end > start && h("text", { x: "100%", y: height - 4, "text-anchor": "end" }, clock(last))));
}
