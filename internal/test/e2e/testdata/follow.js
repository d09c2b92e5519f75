// These run in a page of the dashboard, and read others as a user would: by their links and their rows.

window.textAt = async (href) => {
  const response = await fetch(href);
  if (response.status === 429) return textAt(href);
  if (!response.ok) throw new Error(`${href} gives ${response.status}`);
  return response.text();
};

// While followAll runs, each page is fetched once.
let fetched = null;

window.read = async (href) => {
  const page = fetched?.get(href) ?? new DOMParser().parseFromString(await textAt(href), "text/html").querySelector("main");
  fetched?.set(href, page);
  return page;
};

window.numbersIn = (element) => (element?.textContent.replaceAll(",", "").match(/[\d.]+/g) ?? [0]).map(Number);

// rowsAt returns those of the list at an address, from all its pages.
window.rowsAt = async (href) => {
  const page = await read(href);
  const list = page.querySelector("#selected, #list") ?? page;
  const rows = [...list.querySelectorAll(":is(#jobs, #elements, #hosts, #events) tr[data-key]:not(.under)")];
  const next = list.querySelector("[rel=next]");
  return next ? rows.concat(await rowsAt(next.getAttribute("href"))) : rows;
};

// listed names the jobs, elements, hosts or events at an address, each array by its elements.
window.listed = async (href) => {
  const names = [];
  for (const row of await rowsAt(href)) {
    names.push(...(row.querySelector(".found") ? await listed(row.querySelector("a").getAttribute("href")) : [row.dataset.key.split(" ")[0]]));
  }
  return names.sort();
};

window.addUp = async (of, href) => {
  if (["jobs", "hosts", "events"].includes(of)) return (await listed(href)).length;
  const [cell, place] = { slots: [".slots", 0], held: [".held", 0], used: [".in-use", 0], capacity: [".in-use", 1] }[of];
  return (await rowsAt(href)).reduce((sum, row) => sum + numbersIn(row.querySelector(cell))[place], 0);
};

// unlinked returns the figures in a page's tables that lead nowhere, but for those that count no jobs or hosts.
window.unlinked = (page) => {
  const others = ["Priority", "Shares", "Total", "Available", "Allowed", "Guaranteed", "Amount", "Queries", "A second"];
  const titleOf = (cell) => cell.closest("table").querySelector("tr:not(.over)").cells[cell.cellIndex].textContent;
  return [...page.querySelectorAll("td.number:not(.slots, .held, :has(a))")]
    .filter((cell) => /^[1-9][\d,]*$/.test(cell.textContent.trim()) && !others.includes(titleOf(cell)))
    .map((cell) => `${titleOf(cell)} ${cell.textContent}`);
};

// followAll follows each count of some pages, and of those that they lead to. The rows must add up to the count, and be
// those that truth.js finds for the address. It returns what is amiss.
window.followAll = async (...starts) => {
  const pages = new Set(starts);
  const faults = new Set();
  const truth = await learnTruth();
  window.kindsFollowed = new Set();
  fetched = new Map();
  for (const from of pages) {
    const page = await read(from);
    for (const figure of unlinked(page)) faults.add(`${from}: ${figure} leads nowhere`);
    for (const count of page.querySelectorAll("a.count")) {
      const { of } = count.dataset;
      const href = count.getAttribute("href");
      const sum = await addUp(of, href);
      if (sum !== numbersIn(count)[0]) faults.add(`${from}: ${count.textContent} ${of} at ${href} are ${sum}`);
      // The API has no events, so their rows are for the caller to compare.
      const [rows, want] = of === "events" ? [] : [String(await listed(href)), String(truth(href))];
      if (rows !== want) faults.add(`${href} lists ${rows}, and not ${want}`);
      kindsFollowed.add(of);
      if (starts.includes(from)) pages.add(href);
    }
  }
  fetched = null;
  return [...faults].join("\n");
};
