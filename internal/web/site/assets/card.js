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

const live = ["pending", "voted", "others", "approved", "redeemed"];
let { phase, progress } = status.dataset;
// An executor need not report an outcome, so the wait for one ends.
let roundsAfterRedemption = 150;

async function follow() {
  const answer = await fetch(location.href, { headers: { Accept: "application/json" } });
  if (!answer.ok) return answer.status >= 500;
  const now = await answer.json();
  if (now.phase !== phase || (now.progress ?? "") !== progress) {
    const newer = await fetchAgain();
    if (!newer?.getElementById("status")) return true;
    const before = phase;
    ({ phase, progress } = newer.getElementById("status").dataset);
    update("team", newer);
    // Another's vote must not wipe what is being typed.
    if (phase === before) return true;
    // The form's scripts are attached as the page loads.
    if (phase === "pending") location.reload();
    main.dataset.state = newer.querySelector("main").dataset.state;
    document.title = newer.title;
    for (const id of ["status", "asker", "answer"]) update(id, newer);
    status.scrollIntoView({ block: "nearest" });
  }
  return live.includes(phase) && (phase !== "redeemed" || --roundsAfterRedemption > 0);
}

if (live.includes(phase)) whileInView(2000, follow);
