// The card says when it has been seen, and follows its approval to the end.

import { fetchAgain, post, update, whileInView } from "./page.js";

const main = document.querySelector("main");
const status = document.getElementById("status");
const form = document.querySelector("#answer form");

function reportSeen() {
  if (document.hidden || document.prerendering) return;
  document.removeEventListener("visibilitychange", reportSeen);
  post(form.action, { decision: "seen", card: form.elements.card.value, csrf: form.elements.csrf.value }).catch(() => {});
}

if (form && main.dataset.state === "pending") {
  document.addEventListener("visibilitychange", reportSeen);
  reportSeen();
}

// Reloading a page that answered a form must not send that form again.
history.replaceState(null, "", location.href);

const live = ["pending", "approved", "redeemed"];
let phase = status.dataset.phase;
// An executor need not report an outcome, so the wait for one ends.
let roundsAfterRedemption = 150;

async function follow() {
  const answer = await fetch(location.href, { headers: { Accept: "application/json" } });
  if (!answer.ok) return answer.status >= 500;
  if ((await answer.json()).phase !== phase) {
    const newer = await fetchAgain();
    if (!newer?.getElementById("status")) return true;
    phase = newer.getElementById("status").dataset.phase;
    main.dataset.state = newer.querySelector("main").dataset.state;
    document.title = newer.title;
    for (const id of ["status", "asker", "answer"]) update(id, newer);
    status.scrollIntoView({ block: "nearest" });
  }
  return live.includes(phase) && (phase !== "redeemed" || --roundsAfterRedemption > 0);
}

if (live.includes(phase)) whileInView(2000, follow);
