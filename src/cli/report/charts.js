/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Draws the charts that chart.h describes. dygraphs writes its labels as markup, so it gets only
// numbers. Names, titles and tooltips are elements made here, which hold text.
"use strict";

const charts = [];
const hiddenKeys = new Set();

// ---- Text and colours ----

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, title, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", title, onclick });
}

function colored(made, series) {
  if (series.color !== null) made.style.setProperty("--n", series.color);
  return made;
}

function nameOf(series) {
  return colored(element("span", `name ${series.style ?? ""}`, series.name), series);
}

function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

function clock(seconds, decimals) {
  const [whole, fraction] = Math.abs(seconds).toFixed(decimals).split(".");
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}`;
  return `${seconds < 0 ? "-" : ""}${minutes}:${two(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

function shortNumber(value) {
  return String(Number(value.toPrecision(6)));
}

// ---- Ticks ----

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function clockTicks(low, high, pixels) {
  const least = Math.max(((high - low) * 75) / Math.max(pixels, 75), 0.01);
  const clockStep = [15, 30, 60, 120, 300, 600, 900, 1800].find((step) => step >= least);
  const step = least <= 10 ? roundStep(least) : (clockStep ?? 3600 * Math.ceil(roundStep(least / 3600)));
  const decimals = step >= 1 ? 0 : step >= 0.1 ? 1 : 2;
  return multiples(low, high, step).map((v) => ({ v, label: clock(v, decimals) }));
}

// Takes the densest round numbers that fit. A narrow range is almost linear, and gets even steps.
function logTicks(low, high, pixels) {
  const room = Math.max(pixels / 55, 2);
  const powers = multiples(Math.floor(Math.log10(low)), Math.log10(high), 1);
  const values =
    high < 3 * low
      ? multiples(low, high, roundStep((high * Math.log(high / low)) / room))
      : [[1, 1.5, 2, 3, 4, 5, 7], [1, 2, 3, 5], [1, 2, 5], [1, 3], [1]]
          .map((digits) => powers.flatMap((power) => digits.map((digit) => digit * 10 ** power)))
          .map((ticks) => ticks.filter((tick) => tick >= low && tick <= high))
          .find((ticks, i) => ticks.length <= room || i === 4);
  return values.map((v) => ({ v, label: shortNumber(v) }));
}

// ---- Zooming ----

// The visible range of the horizontal axis, which several charts can share.
class Zoom {
  constructor(whole, isLog) {
    this.whole = this.range = whole;
    [this.toAxis, this.fromAxis] = isLog ? [Math.log, Math.exp] : [Number, Number];
    this.charts = [];
  }

  show(range) {
    const [first, last] = this.whole.map(this.toAxis);
    const [low, high] = range.map(this.toAxis);
    const width = Math.max(high - low, 0.02);
    const start = Math.min(Math.max((low + high - width) / 2, first), last - width);
    this.range = width > last - first - 1e-9 ? this.whole : [start, start + width].map(this.fromAxis);
    for (const chart of this.charts) chart.update();
  }

  // Multiplies the width by `factor`, and moves by `shift` widths.
  move(factor, shift) {
    const [low, high] = this.range.map(this.toAxis);
    const centre = (low + high) / 2 + shift * (high - low);
    this.show([-1, 1].map((side) => this.fromAxis(centre + (side * factor * (high - low)) / 2)));
  }

  reset() {
    for (const chart of this.charts) chart.graph.updateOptions({ valueRange: [null, null] }, true);
    this.show(this.whole);
  }
}

// ---- What all charts have ----

class Chart {
  constructor(figure, spec, zoom, xTitle) {
    Object.assign(this, { figure, spec, zoom });
    this.canvas = element("div", "canvas");
    this.tip = Object.assign(element("div", "tip"), { hidden: true });
    this.plot = element("div", "plot", element("div", "y-title", spec.y), this.canvas, this.tip);
    this.switches = spec.series.map((series) =>
      button("", "Hide or show. With Shift, show only this.", (event) => this.toggle(series, event), nameOf(series)),
    );
    const controls = element(
      "div",
      "controls",
      button("", "Move left", () => zoom.move(1, -0.5), "←"),
      button("", "Move right", () => zoom.move(1, 0.5), "→"),
      button("", "Zoom in, or drag across the chart", () => zoom.move(0.5, 0), "+"),
      button("", "Zoom out", () => zoom.move(2, 0), "−"),
      button("", "Show all", () => zoom.reset(), "all"),
    );
    figure.append(
      this.plot,
      element("div", "foot", element("div", "x-title", xTitle), controls),
      element("div", "legend", ...this.switches),
    );
    this.canvas.onpointermove = this.canvas.onpointerdown = (event) => this.showTip(event);
    this.canvas.onpointerleave = (event) => (this.tip.hidden ||= event.pointerType !== "touch");
    zoom.charts.push(this);
    charts.push(this);
  }

  // dygraphs' touch handlers are left out, since they would stop the page from scrolling.
  open(xAxis, options) {
    this.graph = new Dygraph(this.canvas, this.rows(), {
      labels: ["x", ...this.spec.series.map((_, i) => `series${i}`)],
      legend: "never",
      highlightCircleSize: 0,
      connectSeparatedPoints: true,
      strokeWidth: 1.5,
      yRangePad: 12,
      gridLineWidth: 0.6,
      rightGap: 18,
      axisLabelFontSize: 12,
      axes: { x: { axisLabelWidth: 70, ...xAxis }, y: { axisLabelWidth: 44, axisLabelFormatter: shortNumber } },
      interactionModel: {
        mousedown: Dygraph.defaultInteractionModel.mousedown,
        willDestroyContextMyself: true,
        dblclick: () => this.zoom.reset(),
      },
      drawCallback: (graph) => this.onDraw(graph),
      ...this.state(),
      ...options,
    });
  }

  isShown(series) {
    return !hiddenKeys.has(series.key);
  }

  state() {
    this.switches.forEach((item, i) => item.setAttribute("aria-pressed", this.isShown(this.spec.series[i])));
    return {
      dateWindow: [...this.zoom.range],
      visibility: this.spec.series.map(this.isShown),
      colors: this.switches.map((item) => getComputedStyle(item.firstChild, "::before").color),
      gridLineColor: themeColor("--rule"),
      axisLineColor: themeColor("--faint"),
    };
  }

  update() {
    this.tip.hidden = true;
    this.graph.updateOptions({ file: this.rows(), ...this.state() });
  }

  // A drag has changed the range if it is not the shared one. dygraphs must finish drawing first.
  onDraw(graph) {
    const range = graph.xAxisRange();
    if (range.some((x, i) => x !== this.zoom.range[i])) queueMicrotask(() => this.zoom.show(range));
  }

  toggle(series, event) {
    if (event.shiftKey) {
      const others = this.spec.series.filter((other) => other !== series);
      const isAlone = this.isShown(series) && !others.some(this.isShown);
      for (const other of others) hiddenKeys[isAlone ? "delete" : "add"](other.key);
      hiddenKeys.delete(series.key);
    } else if (!hiddenKeys.delete(series.key)) {
      hiddenKeys.add(series.key);
    }
    for (const chart of charts) chart.update();
  }

  showTip(event) {
    const box = this.canvas.getBoundingClientRect();
    const found = this.describe(event.clientX - box.left, event.clientY - box.top);
    this.tip.hidden = !found;
    if (found) this.placeTip(found.x, found.lines);
  }

  placeTip(x, lines) {
    const left = this.canvas.offsetLeft + x;
    this.tip.style.left = `${left}px`;
    this.tip.classList.toggle("on-left", left > this.plot.clientWidth / 2);
    this.tip.style.setProperty("--room", `${Math.max(left, this.plot.clientWidth - left) - 10}px`);
    this.tip.replaceChildren(element("div", "", ...lines.map((line) => element("div", "", ...line))));
    this.tip.hidden = false;
  }
}

// ---- Over time ----

const MAX_ROWS = 2000;
const MAX_TIP_LINES = 10;

// Returns the index of the last of the rising values that is at most `limit`, or 0.
function lastUpTo(values, limit) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (values[middle] <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}

class TimeChart extends Chart {
  constructor(figure, spec, zoom) {
    super(figure, spec, zoom, "time");
    this.marks = spec.marks.sort((a, b) => a.time - b.time).map((mark) => this.makeMark(mark));
    if (this.marks.length) this.plot.before(element("div", "marks", ...this.marks.map((mark) => mark.flag)));
    this.open(
      { ticker: clockTicks },
      {
        stepPlot: Boolean(spec.steps),
        connectSeparatedPoints: !spec.steps,
        includeZero: Boolean(spec.zero),
        drawPoints: spec.times.length === 1 && !spec.steps,
        pointSize: 3,
        underlayCallback: (context, area, graph) => this.drawMarks(context, area, graph),
      },
    );
  }

  // The visible range only. Where it has too many points, each row keeps the worst of several.
  rows() {
    const { times, series, keeps, steps, end } = this.spec;
    const first = lastUpTo(times, this.zoom.range[0]);
    const stop = Math.min(lastUpTo(times, this.zoom.range[1]) + 2, times.length);
    const group = Math.ceil((stop - first) / MAX_ROWS);
    const rows = [];
    for (let at = first; at < stop; at += group) {
      const worst = ({ values }) => {
        const known = values.slice(at, at + group).filter((value) => value !== null);
        return known.length ? Math[keeps](...known) : null;
      };
      rows.push([times[at], ...series.map(worst)]);
    }
    if (stop === times.length) {
      const last = Math.max(steps ? end : 0, times.at(-1));
      if (last > rows.at(-1)[0]) rows.push([last, ...rows.at(-1).slice(1)]);
    }
    this.drawn = rows;
    return rows;
  }

  describe(x) {
    const time = this.graph.toDataXCoord(x);
    const times = this.drawn.map((row) => row[0]);
    let at = lastUpTo(times, time);
    if (!this.spec.steps && times[at + 1] - time < time - times[at]) at++;
    const lines = this.spec.series
      .map((series, i) => ({ series, value: this.drawn[at][i + 1] }))
      .filter(({ series, value }) => value !== null && this.isShown(series))
      .sort((a, b) => b.value - a.value)
      .map(({ series, value }) => [nameOf(series), `: ${value}`]);
    if (lines.length > MAX_TIP_LINES)
      lines.splice(MAX_TIP_LINES / 2, lines.length - MAX_TIP_LINES, [`${lines.length - MAX_TIP_LINES} more`]);
    if (time < this.zoom.range[0] || time > this.zoom.range[1]) return null;
    return { x: this.spec.steps ? x : this.graph.toDomXCoord(times[at]), lines: [[clock(times[at], 2)], ...lines] };
  }

  makeMark(mark) {
    const series = this.spec.series.find(({ key }) => key === mark.key) ?? { name: "", color: null };
    const made = { ...mark, series };
    const zoomIn = () => this.zoom.show([mark.time - 2, mark.time + 2]);
    made.flag = colored(button("mark", "", zoomIn, element("span", "", mark.label)), series);
    made.flag.setAttribute("aria-label", `${mark.label} at ${clock(mark.time, 2)}`);
    made.flag.onpointerenter = made.flag.onfocus = () => this.describeMarks(made.x);
    made.flag.onpointerleave = made.flag.onblur = () => (this.tip.hidden = true);
    return made;
  }

  // Marks can cover each other, so the tooltip has all that are near.
  describeMarks(x) {
    const near = this.marks.filter((mark) => !mark.flag.hidden && Math.abs(mark.x - x) < 10);
    const line = (mark) => [nameOf(mark.series), ` at ${clock(mark.time, 2)}: ${mark.text}`];
    const more = near.length > MAX_TIP_LINES ? [[`${near.length - MAX_TIP_LINES} more`]] : [];
    this.placeTip(x, [...near.slice(0, MAX_TIP_LINES).map(line), ...more]);
  }

  // A label goes to the right of its mark, or else to the left. Without room it is left out.
  drawMarks(context, area, graph) {
    for (const mark of this.marks) {
      mark.x = graph.toDomXCoord(mark.time);
      mark.flag.hidden = hiddenKeys.has(mark.key) || mark.x < area.x - 1 || mark.x > area.x + area.w + 1;
    }
    const shown = this.marks.filter((mark) => !mark.flag.hidden);
    let free = 0;
    context.save();
    context.setLineDash([4, 3]);
    shown.forEach((mark, i) => {
      const width = mark.flag.firstChild.offsetWidth + 18;
      const fitsRight = mark.x + width < (shown[i + 1]?.x ?? this.canvas.clientWidth);
      mark.flag.style.left = `${this.canvas.offsetLeft + mark.x}px`;
      mark.flag.dataset.label = fitsRight ? "right" : mark.x - width > free ? "left" : "none";
      free = mark.x + (fitsRight ? width : 0);
      context.strokeStyle = getComputedStyle(mark.flag).color;
      context.beginPath();
      context.moveTo(mark.x, area.y);
      context.lineTo(mark.x, area.y + area.h);
      context.stroke();
    });
    context.restore();
  }
}

// ---- Against the bit rate ----

// dygraphs' own toDomCoords() takes the horizontal axis as linear.
function placeOf(graph, x, y) {
  const area = graph.getArea();
  return [area.x + area.w * graph.toPercentXCoord(x), graph.toDomYCoord(y)];
}

function drawRing(context, x, y) {
  context.arc(x, y, 8, 0, 2 * Math.PI);
  context.stroke();
}

function drawDiamond(context, x, y) {
  for (const [right, down] of [[0, -6], [6, 0], [0, 6], [-6, 0]]) context.lineTo(x + right, y + down);
  context.fill();
}

function drawErrorBars(context, graph, { x, y, dx, dy }) {
  for (const [across, up] of [[dx ?? 0, 0], [0, dy ?? 0]]) {
    context.moveTo(...placeOf(graph, Math.max(x - across, x / 100), y - up));
    context.lineTo(...placeOf(graph, x + across, y + up));
  }
  context.stroke();
}

class RateChart extends Chart {
  constructor(figure, spec) {
    for (const series of spec.series) series.points = series.points.filter(({ x, y }) => x > 0 && y !== null);
    spec.series = spec.series.filter((series) => series.points.length);
    const points = spec.series
      .flatMap((series) => series.points.map((point) => ({ ...point, series })))
      .sort((a, b) => a.x - b.x);
    const margin = Math.max((points.at(-1).x / points[0].x) ** 0.04, 1.05);
    super(figure, spec, new Zoom([points[0].x / margin, points.at(-1).x * margin], true), "kbit/s (log scale)");
    this.points = points;
    figure.classList.toggle("tall", points.length > 12);
    const styles = {
      hull: { strokeWidth: 7, drawPoints: false, plotter: (event) => this.drawHull(event) },
      line: { pointSize: 3 },
      dots: { pointSize: 6 },
      rings: this.symbols(drawRing),
      diamonds: this.symbols(drawDiamond),
    };
    const series = Object.fromEntries(spec.series.map(({ style }, i) => [`series${i}`, styles[style]]));
    this.open({ logscale: true, ticker: logTicks }, { series, drawPoints: true, yRangePad: 24 });
  }

  rows() {
    return this.points.map((point) => [
      point.x,
      ...this.spec.series.map((series) => (series === point.series ? point.y : null)),
    ]);
  }

  drawHull(event) {
    event.drawingContext.globalAlpha = 0.2;
    Dygraph.Plotters.linePlotter(event);
    event.drawingContext.globalAlpha = 1;
  }

  symbols(draw) {
    const drawPointCallback = (graph, name, context, x, y, color, size, row) => {
      Object.assign(context, { strokeStyle: color, fillStyle: color, lineWidth: 1.5 });
      context.beginPath();
      draw(context, x, y);
      context.beginPath();
      drawErrorBars(context, graph, this.points[row]);
    };
    return { strokeWidth: 0, drawPointCallback };
  }

  // Describes the nearest point, and any that it covers.
  describe(x, y) {
    const placed = this.points
      .filter(({ series }) => series.style !== "hull" && this.isShown(series))
      .map((point) => {
        const [left, top] = placeOf(this.graph, point.x, point.y);
        return { ...point, left, distance: Math.hypot(left - x, top - y) };
      })
      .filter(({ distance }) => distance < 30)
      .sort((a, b) => a.distance - b.distance);
    const line = (point) => [
      nameOf(point.series),
      `: ${point.y}${point.dy ? ` ±${point.dy.toFixed(2)}` : ""} at ${point.x} kbit/s (${point.text})`,
    ];
    const near = placed.filter(({ distance }) => distance < placed[0].distance + 4).slice(0, MAX_TIP_LINES);
    return near.length ? { x: near[0].left, lines: near.map(line) } : null;
  }
}

// ---- The page ----

{
  const found = [...document.querySelectorAll(".chart")].map((figure) => [figure, JSON.parse(figure.textContent)]);
  const ends = found.flatMap(([, spec]) => (spec.times ? [spec.end] : []));
  const timeZoom = new Zoom([0, Math.max(...ends, 0.1)], false);
  for (const [figure, spec] of found) {
    if (spec.times) new TimeChart(figure, spec, timeZoom);
    else new RateChart(figure, spec);
  }
  matchMedia("(prefers-color-scheme: dark)").onchange = () => charts.forEach((chart) => chart.update());
}
