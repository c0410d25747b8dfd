// Shows how far archiving or restoring has got, and then its outcome.
import { follow } from "./page.js";

const bar = document.getElementById("job");
await follow(bar.dataset.url, (job) => (bar.value = job.progress));
location.reload();
