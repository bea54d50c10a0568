// The form works without this. It adds dropping, sorting, and a slider that acts at once.
const form = document.getElementById("mail");
const verdicts = document.getElementById("verdicts");
const progress = document.getElementById("progress");
const slider = form.elements.percent;
const usual = form.elements.usual_percent?.value;
const typedLimits = [form.elements.cutoff, form.elements.threshold];
let pending = new AbortController();
// The mail whose results are shown. Other limits apply to it; a new check replaces it.
let checked = { files: [], subject: "", text: "" };

function show(nodes) {
  progress.textContent = "";
  verdicts.ariaBusy = "false";
  verdicts.replaceChildren(...nodes);
}

function problem(text) {
  const notice = document.createElement("p");
  return Object.assign(notice, { className: "notice bad", role: "alert", textContent: text });
}

function parsed(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

async function score(signal) {
  const body = new FormData(form);
  for (const name of ["files", "scored"]) body.delete(name);
  for (const name of ["subject", "text"]) body.set(name, checked[name]);
  for (const file of checked.files) body.append("files", file);
  try {
    const reply = await fetch("/", { method: "POST", body, headers: { Accept: "text/html" }, signal });
    if (reply.status === 401) return [problem("You are signed out. Reload the page to sign in.")];
    const page = parsed(await reply.text());
    return reply.ok ? page.getElementById("verdicts").children : [page.querySelector("#problem").cloneNode(true)];
  } catch {
    return [problem("That could not be sent. Check that Mailsift is running, and zip a folder first.")];
  }
}

async function judge() {
  if (checked.files.some((file) => typeof file === "string")) {
    progress.textContent = "Choose the files again to score them anew. The results below have not changed.";
    return false;
  }
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  progress.textContent = "Scoring…";
  verdicts.ariaBusy = "true";
  const nodes = await score(signal);
  if (signal.aborted) return false;
  show(nodes);
  remember();
  return true;
}

async function check(files) {
  const { subject, text } = form.elements;
  const isNew = subject.value !== checked.subject || text.value !== checked.text;
  if (files.length && !isNew) subject.value = text.value = "";
  const wasEmptied = !(subject.value + text.value).trim() && checked.files.length;
  const kept = isNew && !wasEmptied ? [] : checked.files;
  checked = { files: files.length ? [...files] : kept, subject: subject.value, text: text.value };
  form.elements.files.value = "";
  if (await judge()) {
    verdicts.focus({ preventScroll: true });
    verdicts.firstElementChild.scrollIntoView({ block: "center" });
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  check(form.elements.files.files);
});

form.elements.files.addEventListener("change", ({ target }) => target.files.length && check(target.files));

document.getElementById("clear").addEventListener("click", (event) => {
  event.preventDefault();
  pending.abort();
  form.reset();
  checked = { files: [], subject: "", text: "" };
  resetSlider();
  show([]);
  remember();
});

// Anywhere on the page will do: a near miss would make the browser open the file instead.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") check(event.dataTransfer.files);
  });
}

function showSlider() {
  if (!slider) return;
  const moved = form.elements.usual_percent.value === "";
  const typed = typedLimits.some((field) => field.value.trim());
  form.elements.share.value = typed ? "set by the exact limits" : moved ? `${slider.value}%` : slider.dataset.usual;
}

function resetSlider() {
  if (slider) slider.value = form.elements.usual_percent.value = usual;
  showSlider();
}

slider?.addEventListener("input", () => {
  for (const field of [form.elements.usual_percent, ...typedLimits]) field.value = "";
  showSlider();
});
slider?.addEventListener("change", () => verdicts.children.length && judge());
for (const field of typedLimits) field.addEventListener("input", resetSlider);

function sortBy(heading) {
  const rising = heading.ariaSort ? heading.ariaSort === "descending" : heading.dataset.first === "ascending";
  for (const each of heading.parentElement.children) each.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const words = new Intl.Collator(undefined, { numeric: true });
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, number: Number(cell.dataset.value), text: (cell.querySelector("summary") ?? cell).textContent };
  });
  const compare = (a, b) => (Number.isNaN(a.number) ? words.compare(a.text, b.text) : a.number - b.number);
  rows.sort((a, b) => (rising ? compare(a, b) : compare(b, a)));
  body.replaceChildren(...rows.map(({ row }) => row));
}

verdicts.addEventListener("click", ({ target }) => {
  if (target.matches("button.sort")) sortBy(target.parentElement);
  if (target.id === "download" && target.href.startsWith("data:")) {
    // Browsers limit the length of an address, but not the size of a blob.
    const bytes = Uint8Array.from(atob(target.href.split(",")[1]), (letter) => letter.charCodeAt(0));
    target.href = URL.createObjectURL(new Blob([bytes], { type: "text/csv" }));
  }
});

// Pages that hold mail are never cached, so Back finds its work in this entry of the tab's history.
let results = "";

function remember(withResults = true) {
  if (withResults) results = verdicts.innerHTML;
  const fields = [...form.elements].filter((field) => field.name && field.type !== "file");
  const values = fields.map((field) => [field.name, field.value]);
  // Only the files' names are kept: Chromium drops the whole entry if it holds a file.
  const files = checked.files.map((file) => file.name ?? file);
  try {
    history.replaceState({ values, checked: { ...checked, files }, results }, "");
  } catch {
    history.replaceState({ values }, "");
  }
}

form.addEventListener("change", () => remember(false));
addEventListener("beforeunload", () => remember(false));
if (history.state?.values) {
  for (const [name, value] of history.state.values) if (form.elements[name]) form.elements[name].value = value;
  checked = history.state.checked ?? checked;
  results = history.state.results ?? "";
  show(parsed(results).body.children);
}
showSlider();
