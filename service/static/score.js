// The form works without this. It adds dropping, and keeps the chosen files between tries.
const form = document.getElementById("mail");
const verdicts = document.getElementById("verdicts");
const progress = document.getElementById("progress");
let pending = new AbortController();

function show(nodes) {
  progress.textContent = "";
  verdicts.ariaBusy = "false";
  verdicts.replaceChildren(...nodes);
}

function problem(text) {
  const notice = document.createElement("p");
  return Object.assign(notice, { className: "notice bad", role: "alert", textContent: text });
}

async function score(signal) {
  try {
    const body = new FormData(form);
    const reply = await fetch("/", { method: "POST", body, headers: { Accept: "text/html" }, signal });
    if (reply.status === 401) return [problem("You are signed out. Reload the page to sign in.")];
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    return reply.ok ? page.getElementById("verdicts").children : [page.querySelector("#problem").cloneNode(true)];
  } catch {
    return [problem("That could not be sent. Check that Mailsift is running, and zip a folder first.")];
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  progress.textContent = "Scoring…";
  verdicts.ariaBusy = "true";
  const nodes = await score(signal);
  if (signal.aborted) return;
  show(nodes);
  verdicts.focus({ preventScroll: true });
  verdicts.scrollIntoView({ block: "nearest" });
});

form.addEventListener("reset", () => {
  pending.abort();
  show([]);
});

form.files.addEventListener("change", () => form.files.files.length && form.requestSubmit());

// Anywhere on the page will do: a near miss would make the browser open the file instead.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type === "drop") {
      form.files.files = event.dataTransfer.files;
      form.requestSubmit();
    }
  });
}
