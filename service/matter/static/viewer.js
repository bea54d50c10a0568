// Formatted mail works without this. It fits each frame to its mail, passes the frame's keys to the
// page, and remembers the choice of plain text. No script runs inside a frame.
"use strict";

(() => {
  const TALLEST = 30_000;
  const joined = new WeakSet();

  function join(frame) {
    const inside = frame.contentDocument;
    if (!inside?.body || inside.URL !== "about:srcdoc" || joined.has(inside)) return;
    joined.add(inside);
    const root = inside.documentElement;
    const fit = () => {
      const scrollBar = frame.contentWindow.innerHeight - root.clientHeight;
      const height = Math.ceil(inside.body.getBoundingClientRect().height) + scrollBar;
      root.toggleAttribute("data-fitted", height <= TALLEST);
      if (frame.offsetParent) frame.style.height = `${Math.min(height, TALLEST)}px`;
    };
    const sizes = new ResizeObserver(() => requestAnimationFrame(fit));
    sizes.observe(inside.body);
    sizes.observe(frame);
    fit();
    inside.addEventListener("keydown", (event) => {
      const { key, code, ctrlKey, metaKey, altKey, shiftKey, repeat } = event;
      const copy = { key, code, ctrlKey, metaKey, altKey, shiftKey, repeat, bubbles: true, cancelable: true };
      if (!frame.dispatchEvent(new KeyboardEvent("keydown", copy))) event.preventDefault();
    });
    inside.addEventListener("pointermove", () => dispatchEvent(new Event("pointermove")));
  }

  const frames = document.querySelectorAll("iframe.formatted");
  for (const frame of frames) {
    frame.addEventListener("load", () => join(frame));
    join(frame);
  }

  // Safari calls no listener inside a frame that may run no script, so there the keys stay outside.
  if (navigator.vendor.startsWith("Apple")) {
    addEventListener("blur", () => setTimeout(() => {
      if (document.activeElement.matches("iframe.formatted")) document.activeElement.blur();
    }));
  }

  const plain = document.querySelector("#plain-text");
  if (plain) {
    plain.checked = sessionStorage.getItem("plain text") === "true";
    plain.addEventListener("change", () => sessionStorage.setItem("plain text", plain.checked));
  }
})();
