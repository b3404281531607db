// The inbox shows a new request without being reloaded.

import { fetchAgain, update, whileInView } from "./page.js";

const contents = (page) => [...page.querySelectorAll("#approvals a")].map((row) => row.getAttribute("href") + row.dataset.phase).join();

whileInView(5000, async () => {
  const newer = await fetchAgain();
  if (newer?.getElementById("sign-in")) location.reload();
  else if (newer && contents(newer) !== contents(document)) update("approvals", newer);
});
