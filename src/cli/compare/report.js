/* SPDX-License-Identifier: LGPL-2.1-or-later */
// Shows each line's nearest point under the pointer. SVG coordinates are the times and scores.
"use strict";

function clock(seconds) {
  const text = new Date(Math.round(seconds * 100) * 10).toISOString();
  return text.slice(seconds < 3600 ? 14 : 11, 22);
}

function nearest(line, time) {
  return [...line.points].reduce(
    (best, point) => (best && Math.abs(best.x - time) <= Math.abs(point.x - time) ? best : point),
    null,
  );
}

for (const chart of document.querySelectorAll(".chart.time")) {
  const svg = chart.querySelector("svg");
  const names = chart.nextElementSibling.children;
  const [cursor, tip] = ["cursor", "tip"].map((className) =>
    Object.assign(document.createElement("div"), { className }),
  );

  chart.onpointermove = chart.onpointerdown = (event) => {
    const box = svg.getBoundingClientRect();
    const fraction = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);

    tip.replaceChildren();
    svg.querySelectorAll("polyline").forEach((line, index) => {
      const point = nearest(line, fraction * svg.viewBox.baseVal.width);
      if (!point) return;
      const row = tip.appendChild(document.createElement("div"));
      row.append(names[index].cloneNode(true), `: ${Number(point.y.toPrecision(5))} at ${clock(point.x)}`);
    });
    cursor.style.left = `${100 * fraction}%`;
    tip.style.left = fraction < 0.5 ? "auto" : "4px";
    tip.style.right = fraction < 0.5 ? "4px" : "auto";
    chart.append(cursor, tip);
  };
  chart.onpointerleave = () => {
    cursor.remove();
    tip.remove();
  };
}
