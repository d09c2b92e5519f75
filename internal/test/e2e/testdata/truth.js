// This works out what an address of the dashboard should list, from the records that bjobs and bhosts are given, and so
// without the search that the pages use. It knows only as much as the tests' clusters need: one user, no priorities of
// jobs, and hosts that are asked for by name.

const started = ["RUN", "USUSP", "SSUSP", "UNKWN"];
const waiting = ["PEND", "PSUSP"];
const states = {
  pending: waiting, started, unfinished: [...waiting, ...started], running: ["RUN"], suspended: ["USUSP", "SSUSP"],
  unknown: ["UNKWN"], done: ["DONE"], exited: ["EXIT"], finished: ["DONE", "EXIT"],
};

async function elementsOf(superseded) {
  const inAnyState = [...states.unfinished, ...states.finished].map((state) => `&state=${state}`).join("");
  const lines = await textAt(`/api/v1/jobs?user=all&explain=true&superseded=${superseded}${inAnyState}`);
  const jobs = lines.trim().split("\n").map((line) => JSON.parse(line).job).filter(Boolean);
  return jobs.flatMap((job) => job.indices?.map((index) => ({ ...job, index, ref: `${job.id}[${index}]` })) ?? { ...job, ref: `${job.id}` });
}

const hostsOf = (e) => e.run?.parts?.map((part) => part.host) ?? [e.run?.host];
const hasStarted = (e) => started.includes(e.state);
const isReady = (e) => e.state === "PEND" && !/^(dependency|begin_time|array_limit)/.test(e.reasons[0].code);
const mayUse = (e, host) => e.hosts?.split(" ").includes(host) ?? true;
const firstReason = ({ reasons: [r] }) => (r.hosts ? "no_room" : [r.code, r.subject].filter(Boolean).join(":"));
const whatIsInTheWay = (e, h) => (!mayUse(e, h.name) ? "host_not_asked" : !h.connected ? "host_unavailable" : h.closure ? "host_closed" : "host_full");

window.learnTruth = async () => {
  const [elements, withEarlierEnds] = [await elementsOf(false), await elementsOf(true)];
  const api = async (name) => JSON.parse(await textAt(`/api/v1/${name}`));
  const [hosts, queues, resources, pools, limits] = await Promise.all(["hosts", "queues", "resources", "guarantees", "limits"].map(api));
  const priorityOf = (e) => queues.find((queue) => queue.name === e.queue).priority;
  const named = (ref) => elements.find((e) => (e.ref === ref || `${e.id}` === ref) && (e.state === "PEND" || e.ref === ref));
  const usesPool = (e, owner, host) => {
    const [name, serviceClass] = owner.split("/");
    return hasStarted(e) && e.service_class === serviceClass && hostsOf(e).includes(host) && pools.find((pool) => pool.name === name).members.includes(host);
  };

  const ofJobs = {
    state: (e, name) => (name === "ready" ? isReady(e) : (states[name] ?? [name]).includes(e.state)),
    known: () => true,
    user: (e, user) => e.user === user,
    queue: (e, queue) => e.queue === queue,
    account: (e, path) => e.queue === path.split("/")[0] && !e.end,
    host: (e, host) => hostsOf(e).includes(host),
    group: (e, path) => `${e.job_group}/`.startsWith(`${path}/`),
    holds: (e, name) => hasStarted(e) && e.run.reserved?.[name] > 0,
    resource: (e, name) => !e.end && String(e.resources).includes(`${name}=`),
    location: (e, position, query) => {
      const there = resources.filter((r) => r.name === (query.get("holds") ?? query.get("resource")))[position - 1].hosts.split(" ");
      return there.some((host) => (hasStarted(e) ? hostsOf(e).includes(host) : mayUse(e, host)));
    },
    reason: (e, reason) => waiting.includes(e.state) && firstReason(e) === reason,
    ahead: (e, parameter) => {
      const [ref, why] = parameter.split(":");
      const job = named(ref);
      return isReady(e) && (why === "ahead_by_queue" ? priorityOf(e) > priorityOf(job) : e.queue === job.queue && e.id < job.id);
    },
    guarantee: (e, owner) => hostsOf(e).some((host) => usesPool(e, owner, host)),
    limit: (e, parameter) => {
      const [position, , user] = parameter.split("/");
      return hasStarted(e) && e.user === user && e.queue === limits[position - 1].queues.written;
    },
    cause: (e, cause) => e.state === "EXIT" && String(e.end.reason ?? e.end.exit_code) === cause,
    ended: (e, since) => new Date(e.end?.at) >= new Date(since),
    submitted: (e, since) => new Date(e.submitted_at) >= new Date(since),
  };
  const ofHosts = {
    state: (h, name) => {
      const use = h.slots_used === 0 ? "idle" : h.slots_used < h.max_slots ? "busy" : "full";
      return [h.condition, h.connected && "connected", h.condition === "open" && use, h.condition === "unavailable" && "away"].includes(name);
    },
    pool: (h, pool) => (h.pool ? `${h.pool.queue}/${h.pool.pool}` : "-") === pool,
    instance_type: (h, type) => (h.pool?.instance_type ?? "-") === type,
    zone: (h, zone) => (h.pool?.zone ?? "-") === zone,
    machine: (h, state) => [h.pool?.state, h.pool?.other_state].includes(state),
    guarantee: (h, owner) => elements.some((e) => usesPool(e, owner, h.name)),
    job: (h, ref, query) => query.has("reason") || hostsOf(named(ref)).includes(h.name),
    reason: (h, reason, query) => whatIsInTheWay(named(query.get("job")), h) === reason,
  };

  return (href) => {
    const { pathname, searchParams: query } = new URL(href, location.href);
    const [, list, id] = pathname.split("/");
    const select = (all, tests) => all.filter((one) => [...query].every(([key, value]) => tests[key](one, value, query)));
    if (list === "hosts") return select(hosts, ofHosts).map((h) => h.name).sort();
    const all = (query.has("ended") ? withEarlierEnds : elements).filter((e) => !id || `${e.id}` === id);
    return select(all, ofJobs).map((e) => e.ref).sort();
  };
};
