// The inbox shows a new request without being reloaded.

import { newerCopy, update, whileInView } from "./page.js";

const contents = (page) => [...page.querySelectorAll("#approvals [data-row]")].map((row) => row.dataset.row).join();

whileInView(() => 5000, async () => {
  const newer = await newerCopy("approvals");
  if (contents(newer) !== contents(document)) update("approvals", newer);
});
