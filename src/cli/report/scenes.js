/* SPDX-License-Identifier: LGPL-2.1-or-later */
// The wipe and the switches of each worst scene.
"use strict";

for (const scene of document.querySelectorAll(".scene")) {
  const view = scene.querySelector(".view");
  const slider = scene.querySelector("input[type=range]");
  const { magnify, damage } = Object.fromEntries(
    [...scene.querySelectorAll("input[name]")].map((input) => [input.name, input]),
  );

  // The wipe is a share of the visible part, since a narrow page scrolls the region.
  const drawWipe = () => {
    const x = Math.round((slider.value / 100) * view.clientWidth);
    scene.style.setProperty("--line", `${x}px`);
    scene.style.setProperty("--cut", `${x + view.scrollLeft}px`);
  };

  // A source pixel covers a whole number of the screen's pixels, so that none is distorted.
  const layOut = () => {
    const pixels = Math.max(Math.floor(devicePixelRatio), 1) * (magnify.checked ? 2 : 1);
    scene.style.setProperty("--scale", pixels / devicePixelRatio);
    scene.classList.toggle("shows-damage", damage.checked);
    drawWipe();
  };

  const centre = () => {
    layOut();
    view.scrollLeft = (view.scrollWidth - view.clientWidth) / 2;
  };

  const wipeTo = (event) => {
    slider.value = (100 * (event.clientX - view.getBoundingClientRect().left)) / view.clientWidth;
    drawWipe();
  };

  // A finger scrolls the region, and moves the wipe by a tap or with the slider.
  const layers = view.firstElementChild;
  layers.onclick = wipeTo;
  layers.onpointerdown = (event) => {
    if (event.pointerType === "touch" || event.button) return;
    event.preventDefault();
    layers.setPointerCapture(event.pointerId);
    slider.focus({ preventScroll: true });
    wipeTo(event);
  };
  layers.onpointermove = (event) => {
    if (event.pointerType !== "touch" && layers.hasPointerCapture(event.pointerId)) wipeTo(event);
  };
  slider.oninput = view.onscroll = drawWipe;
  damage.onchange = layOut;
  magnify.onchange = centre;
  addEventListener("resize", layOut);
  centre();
}
