// Pages are whole without this. It keeps them fresh, and sends a signed-in user's actions to the API.

const byId = (id) => document.getElementById(id);

// Refreshing

const refreshEvery = 3000;
const pause = byId("pause");

// patch makes a node like another, and keeps what it can: with a node go the focus, the selection and how far it is scrolled.
function patch(node, fresh) {
  if (node.nodeName === "FORM" || node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  // Rows and buttons are matched by key, so that the one in focus never comes to stand for another job or action.
  const keyOf = (child) => `${child.nodeName} ${child.dataset?.key ?? child.dataset?.action ?? child.id}`;
  const spare = new Map();
  for (const child of [...node.childNodes].reverse()) {
    if (!spare.has(keyOf(child))) spare.set(keyOf(child), []);
    spare.get(keyOf(child)).push(child);
  }
  const children = [...fresh.childNodes].map((child) => {
    const old = spare.get(keyOf(child))?.pop();
    if (old) patch(old, child);
    return old ?? child;
  });
  for (const unused of spare.values()) unused.forEach((child) => child.remove());
  let next = node.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

let freshAt = new Date();

// Only the token shows a user's own jobs in full. A cookie would not do: every port of the host gets that.
async function fetchPage() {
  const token = localStorage.getItem("token");
  const headers = token === null ? {} : { Authorization: `Bearer ${token}` };
  const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(30_000) });
  if (response.status !== 401 || token === null) return response;
  forgetUser();
  return fetchPage();
}

async function refresh() {
  try {
    const response = await fetchPage();
    if (response.redirected) return location.assign(response.url);
    if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
    patch(byId("main"), new DOMParser().parseFromString(await response.text(), "text/html").getElementById("main"));
    freshAt = new Date();
    byId("stale").textContent = "";
  } catch {
    byId("stale").textContent = `The master does not answer. This is how things stood at ${freshAt.toLocaleTimeString()}.`;
  }
}

async function keepFresh() {
  let paused = false;
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    pause.setAttribute("aria-pressed", paused);
    pause.textContent = paused ? "Paused" : "Live";
  });
  if (localStorage.getItem("token") !== null) await refresh();
  for (;;) {
    await new Promise((wake) => setTimeout(wake, refreshEvery));
    if (!document.hidden && !paused) await refresh();
  }
}

// Signing in

function showUser() {
  const user = localStorage.getItem("user");
  document.body.classList.toggle("signed-in", user !== null);
  byId("user").textContent = user;
  byId("sign-in").hidden = user !== null;
  byId("sign-out").hidden = user === null;
}

function forgetUser() {
  localStorage.removeItem("user");
  localStorage.removeItem("token");
  showUser();
}

async function post(path, body, token = localStorage.getItem("token")) {
  const response = await fetch(path, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
  const answer = await response.json();
  if (response.status === 401) forgetUser();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

function tell(text, bad) {
  byId("outcome").textContent = text;
  byId("outcome").classList.toggle("bad", bad);
  byId("outcome").scrollIntoView({ block: "nearest" });
}

byId("login")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = byId("token").value.trim();
  try {
    const { user } = await post("/login", {}, encodeURI(token));
    localStorage.setItem("token", token);
    localStorage.setItem("user", user);
    const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
    location.assign(next.origin === location.origin && next.pathname !== "/login" ? next : "/");
  } catch (error) {
    tell(error.message, true);
  }
});

byId("sign-out").addEventListener("click", async () => {
  forgetUser();
  await fetch("/logout", { method: "POST" });
  location.reload();
});

// Actions

const outcomes = { kill: "killed", stop: "stopped", resume: "resumed", requeue: "requeued" };

function confirmed(action, job) {
  const dialog = byId("confirm");
  byId("question").textContent = action === "kill" ? `Kill job ${job}?` : `Requeue job ${job}? What it has done so far is lost.`;
  dialog.querySelector(".danger").textContent = action;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true }));
}

byId("main").addEventListener("click", async ({ target }) => {
  const { action } = target.dataset;
  if (!action) return;
  const { job } = target.parentElement.dataset;
  if ((action === "kill" || action === "requeue") && !(await confirmed(action, job))) return;
  try {
    const results = await post("/api/v1/jobs/control", { action, jobs: [job] });
    // Of an array, some elements may be past it.
    if (results.every((result) => result.error)) throw new Error(results[0]?.error.message ?? "No matching job found");
    tell(`Job ${job} is being ${outcomes[action]}.`, false);
  } catch (error) {
    tell(`Job ${job}: ${error.message}`, true);
  }
  await refresh();
});

// Empty fields stay out of the address.
document.querySelector(".filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

addEventListener("storage", showUser);
showUser();
if (pause) keepFresh();
