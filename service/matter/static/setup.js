// The Setup page works without this. It shows an upload's progress, and saves what has been typed
// before another form takes the page away.
"use strict";

(() => {
  const mail = document.querySelector("#add-mail");
  const typed = document.querySelector("#settings");
  const status = document.querySelector("#upload");
  const entries = (form) => new URLSearchParams(new FormData(form)).toString();
  let saved = entries(typed);
  let sending = false;

  function show(text, share, tone = "") {
    status.hidden = false;
    status.className = `notice ${tone}`;
    status.querySelector("span").textContent = text;
    const bar = status.querySelector("progress");
    bar.hidden = share === undefined;
    bar.value = share ?? 0;
  }

  function refused(reply) {
    show(reply?.detail ?? "The server could not be reached. Try again.", undefined, "bad");
    status.scrollIntoView({ block: "nearest" });
  }

  // Tells whether it is now safe to leave the page.
  async function saveTyped() {
    const now = entries(typed);
    if (now === saved) return true;
    const body = new URLSearchParams(now);
    const reply = await fetch(typed.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
    if (reply?.type !== "opaqueredirect") {
      refused(await reply?.json().catch(() => null));
      return false;
    }
    saved = now;
    return true;
  }

  async function reload() {
    if (await saveTyped()) location.replace("/review/setup");
  }

  async function poll() {
    const reply = await fetch("/v1/review/mail").catch(() => null);
    const upload = reply?.ok ? await reply.json() : null;
    if (upload?.state === "reading") {
      show(`Reading the mail: ${upload.emails.toLocaleString("en")} emails so far. You may leave this page.`,
        upload.bytes_read / (upload.size || 1));
    }
    return upload?.state === "reading";
  }

  const pause = () => new Promise((resolve) => setTimeout(resolve, 700));

  async function follow() {
    while (await poll()) await pause();
    await reload();
  }

  function send() {
    const request = new XMLHttpRequest();
    const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString("en");
    request.upload.onprogress = ({ loaded, total }) => {
      show(`Sending: ${megabytes(loaded)} of ${megabytes(total)} MB. Keep this page open.`, loaded / (total || 1));
    };
    request.upload.onload = async () => {
      sending = false;
      while (request.readyState !== XMLHttpRequest.DONE) {
        await poll();
        await pause();
      }
    };
    request.onloadend = async () => {
      sending = false;
      if (request.status === 200) return reload();
      // A proxy may give up on a long answer while the reading goes on.
      if (!request.response?.detail && await poll()) return follow();
      refused(request.response);
      mail.querySelector("button").disabled = false;
    };
    request.responseType = "json";
    request.open("POST", "/v1/review/mail");
    request.send(new FormData(mail));
    sending = true;
    mail.querySelector("button").disabled = true;
  }

  addEventListener("submit", async (event) => {
    const form = event.target;
    if (form !== mail && entries(typed) === saved) return;
    event.preventDefault();
    event.stopPropagation();
    if (!(await saveTyped())) return;
    if (form === mail) send();
    else if (form === typed) reload();
    else form.requestSubmit(event.submitter);
  }, { capture: true });

  addEventListener("beforeunload", (event) => { if (sending) event.preventDefault(); });
  if (!status.hidden) follow();
})();
