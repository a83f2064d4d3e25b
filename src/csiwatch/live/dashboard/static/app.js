// Asks the monitor for its state twice a second, and shows the screen that the URL names.

import { afterEachAction, closeSheet } from "./actions.js";
import { SignedOut, Unreachable, get, password } from "./api.js";
import { forgetMissed, loadMissed, missed } from "./away.js";
import * as boards from "./boards.js";
import { followEnrolment } from "./cues.js";
import { $, say } from "./dom.js";
import * as history from "./history.js";
import * as home from "./home.js";
import * as people from "./people.js";
import { homeStatus } from "./status.js";
import { when } from "./words.js";

const POLL_MS = 500, HIDDEN_POLL_MS = 3000, STALE_MS = 6000;
const SCREENS = { home, history, people, boards };
let turn = 0, timer, heardAt = null, shown = null;

function route() {
  const [name, choice] = location.hash.slice(1).split("/");
  return [Object.hasOwn(SCREENS, name) ? name : "home", choice];
}

function display(name, headline, tone, subline) {
  if (name !== shown && !(name in SCREENS)) closeSheet();
  if (name !== shown) say($("notice"), "");
  shown = name;
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== `${name}-screen`;
  for (const tab of $("tabs").children) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  $("tabs").hidden = !(name in SCREENS);
  say($("headline"), headline);
  say($("subline"), subline);
  $("summary").dataset.tone = tone;
  document.title = `${headline} · csiwatch`;
}

function showOffline() {
  display("offline", "Not connected", "warning", heardAt ? `Last heard at ${when(heardAt)}` : "");
}

function showSignIn() {
  const wasRefused = password.get() !== null;
  const fault = shown === "sign-in" ? "That password is wrong." : "The password has changed. Sign in again.";
  say($("sign-in-fault"), wasRefused ? fault : "");
  password.clear();
  display("sign-in", "Signed out", "plain", "Nothing is shown until you sign in");
  $("password").select();
}

// A later call overtakes an earlier one, so that an old answer never replaces a newer.
async function refresh() {
  const mine = ++turn, [name, choice] = route(), screen = SCREENS[name];
  clearTimeout(timer);
  try {
    const state = await get("state", screen.query?.(choice) ?? { charts: false });
    // The alarm must show, and be disarmed, even if the history cannot be read.
    await Promise.all([loadMissed(state), screen.load?.(state, choice)]).catch((error) => {
      if (error instanceof SignedOut) throw error;
      state.problems.push(`the history cannot be read${error instanceof Unreachable ? "" : `: ${error.message}`}`);
    });
    if (mine !== turn) return;
    heardAt = new Date();
    $("password").value = "";
    display(name, ...homeStatus(state, missed()));
    screen.show(state);
    followEnrolment(state.site?.enrolment);
  } catch (error) {
    if (mine !== turn) return;
    if (error instanceof SignedOut) return showSignIn();
    showOffline();
    if (!(error instanceof Unreachable)) reportError(error);
  }
  timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

afterEachAction(() => {
  forgetMissed();
  return refresh();
});
addEventListener("hashchange", () => {
  SCREENS[route()[0]].enter?.();
  if (route()[0] !== shown) scrollTo(0, 0);
  refresh();
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden || shown === "sign-in") return;
  // A phone that wakes must not show what was true when it fell asleep.
  if (Date.now() - heardAt > STALE_MS) display("connecting", "Connecting…", "plain", "");
  refresh();
});
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  password.set($("password").value.trim());
  refresh();
};
$("sign-out").onclick = () => {
  password.clear();
  location.reload();
};
refresh();
