// What every page does: local times, time left, copying, and keeping up to date.

const two = (n) => String(n).padStart(2, "0");

function clock(seconds) {
  const minutes = Math.floor(seconds / 60);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${lead}:${two(seconds % 60)}`;
}

// The server says how long is left, so a device whose clock is wrong still counts truly.
const deadlines = new WeakMap();

function tick() {
  for (const timer of document.querySelectorAll("[data-left]")) {
    if (!deadlines.has(timer)) deadlines.set(timer, Date.now() + timer.dataset.left * 1000);
    const left = Math.max(0, Math.round((deadlines.get(timer) - Date.now()) / 1000));
    const digits = timer.querySelector("bdi");
    if (digits) digits.textContent = clock(left);
    timer.classList.toggle("warn", left <= 30);
  }
}

function localise() {
  const format = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
  for (const time of document.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
}

/** Fetches this page again. It gives nothing if the server cannot be reached. */
export async function fetchAgain() {
  const answer = await fetch(location.href).catch(() => undefined);
  return answer?.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : undefined;
}

/** Gives an element the content that it has in a newer copy of the page. */
export function update(id, newer) {
  document.getElementById(id).replaceChildren(...newer.getElementById(id).childNodes);
  localise();
  tick();
}

/** Runs step every so often while the page is in view, and on its return, until step gives false. */
export async function whileInView(milliseconds, step) {
  for (;;) {
    await new Promise((wake) => {
      const go = () => {
        clearTimeout(timer);
        document.removeEventListener("visibilitychange", go);
        wake();
      };
      const timer = setTimeout(go, milliseconds);
      document.addEventListener("visibilitychange", go);
    });
    // A failed request is tried again in the next round.
    if (!document.hidden && (await step().catch(() => true)) === false) return;
  }
}

/** Sends fields to a route that answers in JSON. */
export function post(url, fields) {
  return fetch(url, { method: "POST", headers: { Accept: "application/json" }, body: new URLSearchParams(fields) });
}

/** Shows the parts of a form whose data-when lists the condition, and hides the others. */
export function show(form, condition) {
  for (const part of form.querySelectorAll("[data-when]")) part.hidden = !part.dataset.when.split(" ").includes(condition);
}

export const fromBase64 = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", () => navigator.clipboard.writeText(button.dataset.copy || location.href).then(
    () => { button.textContent = button.dataset.done; },
    () => { button.hidden = true; },
  ));
}

localise();
tick();
setInterval(tick, 500);
