// Every page works without this. It adds the keys, and keeps hold of an email being read.
"use strict";

let leaving = false;
addEventListener("pageshow", () => { leaving = false; });

// A second press before the next email shows would land on one that nobody has read.
addEventListener("submit", (event) => {
  if (leaving) event.preventDefault();
  leaving = !("download" in event.target.dataset);
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  const bound = (name, value) => [...document.querySelectorAll(`[data-${name}]`)].find((each) => each.dataset[name] === value);
  // Where a digit itself needs Shift, as on a French keyboard, it is still that digit.
  const control = bound("key", key) ?? (event.shiftKey && bound("shifted", event.code));
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) control.focus();
  else control.click();
});

if (document.querySelector("[data-held]")) {
  let active = false;
  for (const sign of ["keydown", "pointermove", "scroll"]) {
    addEventListener(sign, () => { active = true; }, { passive: true });
  }
  setInterval(() => {
    if (active) fetch("/v1/review/renew", { method: "POST" }).catch(() => {});
    active = false;
  }, 60_000);
}
