// Pages are whole without this, but for the fragments. It keeps them fresh, and sends a signed-in user's actions to the API.

import { patch } from "./patch.js";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const token = () => localStorage.getItem("token");
const main = byId("main");

// Notices

let clearing;

function tell(text, bad) {
  byId("outcome").textContent = text;
  byId("outcome").classList.toggle("bad", bad);
  clearTimeout(clearing);
  clearing = setTimeout(() => (byId("outcome").textContent = ""), bad ? 30_000 : 8000);
}

// Signing in

function showUser() {
  const user = localStorage.getItem("user");
  byId("user").textContent = user;
  byId("sign-in").hidden = user !== null;
  byId("sign-out").hidden = user === null;
}

function forgetUser() {
  localStorage.removeItem("user");
  localStorage.removeItem("token");
  showUser();
}

function lapse() {
  forgetUser();
  tell("You have been signed out: your token has expired, or was revoked.", true);
}

// Only the token shows a user's own jobs in full. A cookie would not do: every port of the host gets that.
async function get(url) {
  const sent = token();
  const headers = sent === null ? {} : { Authorization: `Bearer ${sent}` };
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(30_000) });
  if (response.status !== 401 || sent === null) return response;
  if (sent === token()) lapse();
  return get(url);
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

async function post(path, body, sent = token()) {
  const response = await fetch(path, { method: "POST", headers: { Authorization: `Bearer ${sent}` }, body: JSON.stringify(body) });
  const answer = await response.json();
  if (response.status === 401 && sent === token()) lapse();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

byId("login")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("token").value.trim();
  try {
    const { user } = await post("/login", {}, encodeURI(typed));
    localStorage.setItem("token", typed);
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

// Fragments, which cost too much to come with each refresh. One is fetched again when its address changes, or its time is up.

const loads = new WeakMap();

async function load(part) {
  const begun = { url: part.dataset.load, at: Infinity };
  loads.set(part, begun);
  let content = ["It could not be fetched."];
  try {
    content = (await parse(await get(begun.url))).body.childNodes;
  } catch {
    // The page's own notice says why.
  }
  if (loads.get(part) !== begun) return;
  begun.at = Date.now();
  const fresh = part.cloneNode();
  fresh.append(...content);
  if (part.isEqualNode(fresh)) return;
  part.replaceChildren(...fresh.childNodes);
  for (const text of part.querySelectorAll("pre")) text.scrollTop = text.scrollHeight;
}

function loadFragments() {
  for (const part of main.querySelectorAll("[data-load]")) {
    const last = loads.get(part);
    if (last?.url !== part.dataset.load || Date.now() - last.at > part.dataset.every * 1000) load(part);
  }
}

// Refreshing

const refreshEvery = 3000;
// A master that is frozen refuses nothing, so a page is stale once an answer is this late.
const lateAfter = 3000;
const pause = byId("pause");
let paused = false;
let freshAt = new Date();
let asked = 0;
let shown = 0;

function showLiveness(stale) {
  document.body.classList.toggle("stale", stale);
  byId("stale").textContent = stale ? `The master does not answer. This is how things stood at ${freshAt.toLocaleTimeString()}, and actions are off.` : "";
  for (const button of main.querySelectorAll("[data-action], [data-reload]")) button.disabled = stale;
  if (stale) byId("confirm").close("no");
  if (!pause) return;
  pause.setAttribute("aria-pressed", paused);
  pause.textContent = stale ? "Not live" : paused ? "Paused" : "Live";
}

const isStale = () => document.body.classList.contains("stale");

let pointer = [-1, -1];
// A button that has only just come under the pointer is not the one that its user has aimed at.
let settledAt = 0;
addEventListener("pointermove", (event) => (pointer = [event.clientX, event.clientY]));

function show(fresh) {
  const aimedAt = document.elementFromPoint(...pointer);
  const focused = document.activeElement;
  const row = focused.closest("[data-key]");
  patch(main, fresh);
  if (document.elementFromPoint(...pointer) !== aimedAt) settledAt = performance.now() + 700;
  if (!focused.isConnected) ((row?.isConnected && (row.querySelector("button") ?? row.querySelector("a"))) || main).focus({ preventScroll: true });
  loadFragments();
}

async function refresh() {
  const number = ++asked;
  const late = setTimeout(() => number > shown && showLiveness(true), lateAfter);
  try {
    const response = await get(location.href);
    if (response.redirected) return location.assign(response.url);
    if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
    const fresh = (await parse(response)).getElementById("main");
    if (number < shown) return;
    show(fresh);
    shown = number;
    freshAt = new Date();
    showLiveness(false);
  } catch {
    if (number > shown) showLiveness(true);
  } finally {
    clearTimeout(late);
  }
}

// A page that does not refresh still has to learn that its token has lapsed.
async function checkToken() {
  if (token() === null) return;
  await post("/login", {}).catch(() => {});
  if (token() === null && pause) await refresh();
}

async function keepFresh() {
  const tick = () => (pause && (!paused || isStale()) ? refresh() : checkToken());
  if (token() !== null) await tick();
  loadFragments();
  document.addEventListener("visibilitychange", () => document.hidden || tick());
  for (;;) {
    await sleep(refreshEvery);
    if (!document.hidden) await tick();
  }
}

if (pause) {
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    showLiveness(isStale());
  });
}

// Actions

function confirmed(action, question) {
  const dialog = byId("confirm");
  byId("question").textContent = question;
  dialog.querySelector(".danger").textContent = action;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true }));
}

// The dialog may open under the second of a double click.
byId("confirm").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

// A row may stand for only some of an array. So the master is first asked which they are, and just those are named to the API.
async function act(action, { job, choice }) {
  const url = new URL(choice, location.href);
  url.searchParams.set("action", action);
  const response = await get(url);
  const answer = (await parse(response)).body;
  if (!response.ok) throw new Error(answer.textContent);
  const { ref, question } = answer.firstElementChild.dataset;
  if (token() === null || (question && !(await confirmed(action, question)))) return;
  const results = await (action === "rerun" ? post("/api/v1/jobs/rerun", { jobs: [ref], states: ["EXIT"] }) : post("/api/v1/jobs/control", { action, jobs: [ref] }));
  if (results.every((result) => result.error)) throw new Error(`Job ${job}: ${results[0]?.error.message ?? "No matching job found"}`);
  tell(answer.textContent, false);
}

const acting = "data-acting";

main.addEventListener("click", async ({ target, detail: clicks }) => {
  const { action, reload } = target.dataset;
  if (reload) load(byId(reload));
  // A key gives no clicks. The second of a double click would land on whatever the first has brought there.
  if (!action || document.body.hasAttribute(acting) || clicks > 1 || (clicks === 1 && performance.now() < settledAt)) return;
  document.body.setAttribute(acting, "");
  try {
    await act(action, target.parentElement.dataset);
  } catch (error) {
    tell(error.message, true);
  } finally {
    document.body.removeAttribute(acting);
  }
  await refresh();
});

// Empty fields stay out of the address.
main.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

addEventListener("storage", showUser);
showUser();
keepFresh();
