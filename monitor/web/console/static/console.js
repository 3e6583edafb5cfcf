// Every page works without this. It refreshes the queue, copies drafts and protects a typed note.
"use strict";

const REFRESH_MS = 4000;

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
    if (reply.redirected) return location.assign(reply.url); // signed out
    if (!reply.ok) throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const focused = document.activeElement.id;
    for (const part of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(part.id);
      if (now.innerHTML !== part.innerHTML) part.replaceChildren(...now.childNodes);
    }
    document.getElementById(focused)?.focus({ preventScroll: true });
    document.title = fresh.title;
    offline.hidden = true;
  } catch {
    offline.hidden = false; // a stale queue must not pass for a quiet one
  }
  setTimeout(refresh, REFRESH_MS);
}

if (document.querySelector("[data-live]")) setTimeout(refresh, REFRESH_MS);

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = button.dataset.done;
    setTimeout(() => (button.textContent = label), 2000);
  });
}

// An unsaved note is sent along with any action, so that a refusal can show it again.
for (const form of document.querySelectorAll("form[data-action]")) {
  form.addEventListener("formdata", ({ formData }) => {
    formData.set("text", document.getElementById("note").value);
  });
}
