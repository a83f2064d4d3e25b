// Asks the monitor for its state a few times a second. Text goes in only as text, never as markup.

import { drawScore, drawWaterfall } from "./charts.js";

const POLL_MS = 300, PATIENCE_MS = 10_000;
const STATES = { waiting: "Waiting", still: "Still", motion: "Motion", lost: "No signal" };
const $ = (id) => document.getElementById(id);
const view = { run: "", link: "", columns: [], timeline: null };

function element(tag, text = "", tone = null) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  if (tone) made.dataset.tone = tone;
  return made;
}

// These two leave alone what has not changed, so that a screen reader does not repeat it.
function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function fill(list, children) {
  if (list.textContent !== children.map((child) => child.textContent).join("")) {
    list.replaceChildren(...children);
  }
}

function summarise(text, tone) {
  say($("summary"), text);
  $("summary").dataset.tone = tone;
  document.title = `${text} · csiwatch`;
}

async function ask(path, options = {}) {
  // A page that was opened with a login in its URL may not fetch relative to it.
  const response = await fetch(new URL(path, location.origin + location.pathname), options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showLinks(links) {
  if ($("links").children.length !== links.length) {
    $("links").replaceChildren(...links.map(() => {
      const card = element("button");
      card.append(element("span"), element("strong"), element("small"));
      return card;
    }));
  }
  links.forEach(({ link, state, packet_rate, rssi, dropped }, i) => {
    const card = $("links").children[i];
    const facts = [`${Math.round(packet_rate)} packets/s`];
    if (rssi !== null && state !== "lost") facts.push(`${rssi}\u00a0dBm`);
    if (dropped) facts.push(`${dropped} dropped`);
    [link, STATES[state], facts.join(" · ")].forEach((text, j) => say(card.children[j], text));
    card.dataset.tone = state;
    card.ariaPressed = link === view.link;
    card.onclick = () => Object.assign(view, { link, columns: [] });
  });
  for (const state of ["motion", "lost", "waiting"]) {
    const names = links.filter((link) => link.state === state).map(({ link }) => link);
    if (names.length) return summarise(`${STATES[state]}: ${names.join(", ")}`, state);
  }
  summarise("All still", "still");
}

function describe(event) {
  const length = `${(event.end_s - event.start_s).toFixed(1)} s`;
  switch (event.verdict ?? event.event) {
    case "resident": return [event.person ?? "A former resident", "resident", `walked for ${length}`];
    case "stranger": return ["Stranger", "stranger", `walked for ${length}`];
    case "undecided": return ["Undecided walk", "undecided", event.reason];
    case "motion_end": return ["Motion", "plain", length];
    case "signal_lost": return ["Signal lost", "lost", event.reason];
    case "signal_back": return ["Signal back", "plain"];
    case "overload": return ["Overload", "lost", `${event.dropped} packets dropped so far`];
    case "enrolled": return [`${event.person ?? "Somebody"} was enrolled`, "plain"];
  }
}

function showTimeline(events) {
  // A verdict stands in for the motion that it follows.
  const next = (i) => events.slice(i + 1).find((later) => later.link === events[i].link);
  const told = events.filter((event, i) => event.event !== "motion_end" || !next(i)?.verdict);
  $("timeline").replaceChildren(...told.filter(describe).reverse().map((event) => {
    const [title, tone, detail] = describe(event);
    const time = new Date(event.time);
    const isToday = time.toDateString() === new Date().toDateString();
    const style = isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
    const row = element("li", "", tone);
    row.append(
      element("strong", title),
      element("time", time.toLocaleString([], style)),
      element("small", detail ? `${event.link} · ${detail}` : event.link),
    );
    return row;
  }));
}

function showSite(site, links) {
  const enrolment = site?.enrolment;
  if (enrolment && $("enrolment").hidden) scrollTo(0, 0); // where its card is about to move
  document.body.classList.toggle("enrolling", Boolean(enrolment));
  $("no-site").hidden = Boolean(site);
  $("begin").hidden = !site || Boolean(enrolment);
  $("enrolment").hidden = !enrolment;
  fill($("people"), (site?.people ?? []).map(({ name, walks, enough }) => {
    const person = element("li", `${name} `);
    person.append(element("small", `${walks} walk${walks === 1 ? "" : "s"}${enough ? "" : ", too few"}`));
    return person;
  }));
  if (!enrolment) return;

  const { name, link, walks, wanted, note } = enrolment;
  const { state } = links.find((each) => each.link === link);
  const isDone = walks >= wanted;
  const step = { still: "Walk now", motion: "Walking" }[state] ?? STATES[state];
  say($("step"), isDone ? `Done: ${walks} of ${wanted}` : `${step}: ${walks + 1} of ${wanted}`);
  say($("advice"), note ?? (isDone
    ? `Save if only ${name} has walked.`
    : `${name}: walk through ${link} as you usually do, alone, then stand still until the count goes up. No walk there gets a verdict meanwhile.`));
  Object.assign($("progress"), { max: wanted, value: walks });
  for (const button of $("enrolment").querySelectorAll("button")) {
    button.disabled = !walks && button.dataset.action !== "cancel";
  }
}

async function refresh() {
  const { run, link, columns } = view;
  const query = new URLSearchParams({ run, link, after: columns.at(-1)?.slot ?? -1 });
  const state = await ask(`api/state?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (view.columns !== columns) return; // another link was chosen meanwhile
  const { waterfall, links, site } = state;
  view.columns = [...(state.run === run ? columns : []), ...waterfall.columns].slice(-waterfall.width);
  Object.assign(view, { run: state.run, link: waterfall.link });

  showLinks(links);
  showSite(site, links);
  const problems = [...links.flatMap((each) => each.problems), ...state.problems];
  fill($("problems"), problems.map((text) => element("li", text)));
  say($("shown-link"), view.link);
  drawWaterfall($("waterfall"), view.columns, waterfall);
  drawScore($("score"), view.columns, waterfall);

  const timeline = JSON.stringify([state.newest_event, site?.people, new Date().toDateString()]);
  if (timeline !== view.timeline) {
    showTimeline(await ask("api/events", { signal: AbortSignal.timeout(PATIENCE_MS) }));
    view.timeline = timeline;
  }
}

async function poll() {
  try {
    await refresh();
    document.body.classList.remove("offline");
  } catch {
    document.body.classList.add("offline");
    summarise("The monitor does not answer", "lost");
  }
  setTimeout(poll, document.hidden ? 10 * POLL_MS : POLL_MS);
}

async function enrol(order) {
  say($("answer"), order.action === "save" ? "Saving…" : "");
  try {
    const headers = { "Content-Type": "application/json" };
    const { notes } = await ask("api/enrolment", { method: "POST", headers, body: JSON.stringify(order) });
    say($("answer"), order.action === "save" ? ["Saved.", ...notes].join("\n") : "");
    $("begin").reset();
  } catch (error) {
    say($("answer"), error.message);
  }
}

$("begin").onsubmit = (event) => {
  event.preventDefault();
  enrol({ action: "begin", name: $("name").value, link: view.link });
};
for (const button of $("enrolment").querySelectorAll("button")) {
  button.onclick = () => enrol({ action: button.dataset.action });
}
poll();
