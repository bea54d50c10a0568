// Fills the redaction forms from a selection or a dragged box. They work by typing without it.
"use strict";

{
  const words = document.querySelector("[data-selection]");

  const follow = (page, isMail) => {
    page.addEventListener("selectionchange", () => {
      const selection = page.getSelection();
      if (selection.isCollapsed || !isMail(selection.anchorNode)) return;
      words.value = selection.toString().trim();
      words.closest("details")?.setAttribute("open", "");
    });
  };

  if (words) {
    follow(document, (node) => document.querySelector(".paper").contains(node));
    for (const frame of document.querySelectorAll("iframe.formatted")) {
      const join = () => frame.contentDocument && follow(frame.contentDocument, () => true);
      frame.addEventListener("load", join);
      join();
    }
  }

  const canvas = document.getElementById("canvas");
  if (canvas) {
    const { elements } = document.getElementById("box");
    const edges = ["left", "top", "right", "bottom"].map((name) => elements[name]);
    let start = null;

    const point = (event) => {
      const { x, y, width, height } = canvas.getBoundingClientRect();
      const shares = [(event.clientX - x) / width, (event.clientY - y) / height];
      return shares.map((share) => 100 * Math.min(1, Math.max(0, share)));
    };
    const show = () => {
      const [x, y, right, bottom] = edges.map((edge) => edge.value / 100);
      const shape = { x, y, width: Math.max(0, right - x), height: Math.max(0, bottom - y) };
      for (const each of Object.entries(shape)) document.getElementById("drawn").setAttribute(...each);
    };

    canvas.addEventListener("pointerdown", (event) => {
      start = point(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!start) return;
      const end = point(event);
      const values = [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(start[axis], end[axis])));
      edges.forEach((edge, index) => { edge.value = values[index].toFixed(2); });
      show();
    });
    canvas.addEventListener("lostpointercapture", () => { start = null; });
    for (const edge of edges) edge.addEventListener("input", show);
  }
}
